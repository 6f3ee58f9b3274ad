// Runs fresh copies of workload.js for ever, so that it keeps climbing through the tiers, allocating
// and being deoptimized. The argument is a seed.
'use strict';
const fs = require('fs');
const vm = require('vm');
const {say} = require('./report.js');

const filename = require.resolve('./workload.js');
const source = fs.readFileSync(filename, 'utf8');
const state = {seed: Number(process.argv[2]), total: 0, kept: [], names: new Map()};

function forever() {
  say({});
  for (let copy = 0; ; copy++) {
    const load = vm.compileFunction(`${source}return work; // ${copy}`, ['state', 'settings'],
                                    {filename});
    const work = load(state, {scale: 1});
    work(200 << copy % 7);
  }
}

forever();
