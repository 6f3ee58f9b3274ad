// One stack through every tier and every form of source, in the main thread and, when asked, in a
// worker as well. The main thread ends in read(0), the worker in Atomics.wait.
import {once} from 'node:events';
import {Worker, isMainThread, parentPort, workerData} from 'node:worker_threads';
import forms from './forms.js';
import report from './report.js';
import tiers from './tiers.js';

const links = [...tiers.links, ...forms];
const gate = workerData ?? new Int32Array(new SharedArrayBuffer(4));

function follow(index, last) {
  if (index < links.length) links[index](() => follow(index + 1, last));
  else last();
}

function parkWorker() {
  report.say({tiers: tiers.confirmed});
  parentPort.postMessage('parked');
  Atomics.wait(gate, 0, 0);
  report.say({callers: report.callersOf(parkWorker)});
}

function parkMain() {
  report.say({tiers: tiers.confirmed});
  report.park();
  Atomics.store(gate, 0, 1);
  Atomics.notify(gate, 0);
}

async function afterAwait() {
  await null;
  follow(0, parkWorker);
}

if (!isMainThread) {
  afterAwait();
} else {
  if (process.argv.includes('worker')) {
    await once(new Worker(new URL(import.meta.url), {workerData: gate}), 'message');
  }
  follow(0, parkMain);
}
