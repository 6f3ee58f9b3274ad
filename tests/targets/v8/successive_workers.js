// successive_workers.js PADDING: Workers take turns on two texts of the same length, in each of
// which at_line_N waits on line N, after that much padding.
const {Worker} = require('worker_threads');

function text(line) {
  const wait = 'Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 40)';
  return '\n'.repeat(line - 1) + ' '.repeat(process.argv[2]) +
      `(function at_line_${line}() { ${wait}; })();` + '\n'.repeat(99 - line);
}

let turn = 0;
(function next() {
  new Worker(text(turn++ % 2 ? 11 : 22), {eval: true}).on('exit', next);
})();
require('fs').writeSync(1, '{}\n');
