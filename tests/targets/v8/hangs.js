// Runs each hang named in the arguments: the first in the main thread, the others in workers.
'use strict';
const {execSync} = require('child_process');
const {Worker, isMainThread, workerData} = require('worker_threads');
const {say} = require('./report.js');

const subject = 'a'.repeat(64) + '!';
const shared = (Type) => new Type(new SharedArrayBuffer(64));

function mix(value) {
  return (value * 31 + 7) % 1000003;
}

const hangs = {
  hotLoop() {
    for (let value = 1; ;) value = mix(value);
  },
  // V8 interprets a pattern on its first use and compiles it for later ones.
  regexFirstUse() {
    /^(a+)+$/i.test(subject);
  },
  regexCompiled() {
    const pattern = /^(a|a?)+é$/;
    for (const text of ['a', 'aa', 'aaa', subject]) text.replace(pattern, '');
  },
  regexOptimized() {
    const matches = (text) => /^(\w+\s?)+$/u.test(text);
    for (let i = 0; ; i++) matches(i < 300000 ? 'a' : subject);
  },
  microtasks() {
    const again = () => { Promise.resolve().then(again); };
    again();
  },
  wasm() {
    require('./wasm.js')(() => {}).spin();
  },
  collection() {
    const live = Array.from({length: 200000}, (_, i) => ({i}));
    while (live.length) global.gc();
  },
  atomicsWait() {
    Atomics.wait(shared(Int32Array), 3, 0);
  },
  atomicsWaitInfinity() {
    Atomics.wait(shared(BigInt64Array), 2, 0n, Infinity);
  },
  atomicsWaitTimed() {
    Atomics.wait(shared(Int32Array), 0, 0, 3600000);
  },
  execSync() {
    execSync('sleep 3600');
  },
  idle() {
    new MessageChannel().port1.on('message', () => {});
  },
  idleWithTimer() {
    setTimeout(() => {}, 3600000);
  },
};

function run(name) {
  say({name});
  hangs[name]();
}

if (isMainThread) {
  const [first, ...others] = process.argv.slice(2);
  const online = (name) =>
    new Promise((resolve) => new Worker(__filename, {workerData: name}).once('online', resolve));
  Promise.all(others.map(online)).then(() => setImmediate(run, first));
} else {
  run(workerData);
}
