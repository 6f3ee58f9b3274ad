// process.exit() joins the threads of libuv's pool, and one of them reads a pipe that stays silent.
// verdict: waiting|stuck
// cause: exit
// says: shutting down
// says: commands
// nodes: 18-
const { execFileSync } = require('child_process');
const fs = require('fs');
const { report } = require('../servers');

execFileSync('mkfifo', ['commands']);
fs.read(fs.openSync('commands', 'r+'), () => {});
setImmediate(function shutDown() {
  report();
  process.exit(0);
});
