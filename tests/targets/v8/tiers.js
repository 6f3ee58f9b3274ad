// Links that run in each of V8's tiers. Needs --allow-natives-syntax.
'use strict';
const vm = require('vm');

// A separate copy for each tier. The second call has inlining depth and operands that need a prefix.
const source = (tier) => `(step) => {
  function ${tier}Inner(n) { return step() + n; }
  class ${tier}Class {
    constructor(n) { this.total = ${tier}Inner(n) + 1; }
  }
  function ${tier}Outer(n, early) {
    if (early) { ${'n += early.a;'.repeat(140)} }
    const first = Math.max(n, 1);
    return first + new ${tier}Class(n).total;
  }
  return [${tier}Outer, ${tier}Class, ${tier}Inner];
}`;

const force = {
  ignition(functions) {
    for (const f of functions) %NeverOptimizeFunction(f);
  },
  sparkplug(functions) {
    for (const f of functions) %CompileBaseline(f);
  },
  maglev(functions, warm) {
    warm();
    %OptimizeMaglevOnNextCall(functions[0]);
  },
  turbofan(functions, warm) {
    warm();
    %OptimizeFunctionOnNextCall(functions[0]);
  },
};

// V8's word on the tier of a function. The bits of the status have moved between versions.
function tierOf(f) {
  const [major, minor] = process.versions.v8.split('.').map(Number);
  const version = major * 100 + minor;
  const status = %GetOptimizationStatus(f) << (version < 1002 || version >= 1401 ? 1 : 0);
  const bits = {turbofan: 6, maglev: 5, ignition: 7, sparkplug: 15};
  return Object.keys(bits).find((tier) => status >> bits[tier] & 1);
}

const hasMaglev = Boolean(Number(process.config.variables.v8_enable_maglev));
const confirmed = {};
let next = null;

function step() {
  const now = next;
  next = null;
  if (now) now();
  return 1;
}
%NeverOptimizeFunction(step);

function warmer(functions, run) {
  return () => {
    for (const f of functions) %PrepareFunctionForOptimization(f);
    for (let i = 0; i < 20; i++) run();
  };
}

function inTier(tier, label = tier, meanwhile = () => {}) {
  return (then) => {
    const functions = vm.runInThisContext(source(label), `${label}.js`)(step);
    const run = () => functions[0](2, null);
    if (tier === 'sparkplug') run();
    force[tier](functions, warmer(functions, run));
    run();
    next = () => {
      confirmed[label] = tierOf(functions[0]);
      meanwhile(functions[0]);
      then();
    };
    run();
  };
}

// Its return address is redirected to a trampoline while it is on the stack.
const invalidated = (tier) => inTier(tier, `${tier}Invalidated`, (f) => %DeoptimizeFunction(f));

const inlinedBuiltin = (tier) => (then) => {
  const [visitAll, visitElement] = vm.runInThisContext(`(step) => {
    const ${tier}Visit = () => step();
    return [function visitAll(list) { list.forEach(${tier}Visit); }, ${tier}Visit];
  }`, `${tier}Builtin.js`)(step);
  const run = () => visitAll([1]);
  force[tier]([visitAll], warmer([visitAll, visitElement], run));
  run();
  next = then;
  run();
};

function inlinedClosure(then) {
  const renamed = Object.defineProperty(() => step() + 1, 'name', {value: 'renamedAndInlined'});
  function callRenamed() { return renamed() + 1; }
  force.turbofan([callRenamed], warmer([callRenamed, renamed], callRenamed));
  callRenamed();
  next = then;
  callRenamed();
}

function replacedOnStack(then) {
  for (let i = 0; i < 10; i++) {
    if (i === 3) %OptimizeOsr();
    next = i === 9 ? then : null;
    step();
  }
}
%PrepareFunctionForOptimization(replacedOnStack);

const optimizers = hasMaglev ? ['maglev', 'turbofan'] : ['turbofan'];
module.exports = {
  confirmed,
  links: [
    ...['ignition', 'sparkplug', ...optimizers].map((tier) => inTier(tier)),
    ...optimizers.map(invalidated),
    ...optimizers.map(inlinedBuiltin),
    inlinedClosure, replacedOnStack,
  ],
};
