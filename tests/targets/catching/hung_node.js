const fs = require('node:fs');
const test = require('node:test');

test('waits for a worker that was never started', function awaitWorker() {
  const flag = new Int32Array(new SharedArrayBuffer(4));
  fs.writeFileSync('ready', `${process.pid}\n`);
  Atomics.wait(flag, 0, 0); // <- here
});
