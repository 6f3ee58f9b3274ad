// A cache that never forgets has taken nearly all of the heap.
// verdict: starved
// cause: heap
// says: near its limit
// environment: NODE_OPTIONS=--max-old-space-size=64 --max-semi-space-size=1
// core: at rest
// nodes: 18-
const http = require('http');
const v8 = require('v8');
const { listen, report } = require('../servers');

// On a loaded machine, V8 would give up on its collections before the scene is set.
v8.setFlagsFromString('--no-detect-ineffective-gcs-near-heap-limit');

const sessions = [];

function oldMegabytes() {
  return v8.getHeapSpaceStatistics().filter((space) => !space.space_name.startsWith('new'))
    .reduce((sum, space) => sum + space.space_used_size, 0) / 2 ** 20;
}

function remember() {
  sessions.push(new Array(20000).fill(sessions.length));
  if (oldMegabytes() < 57) setTimeout(remember, 1);
  else report();
}

listen(http.createServer()).then(remember);
