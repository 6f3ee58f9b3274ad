// For each line of input, drops its function, compacts the heap and waits in a new one: gen_N, at
// gen_N.js:N+1. Needs --expose-gc.
const fs = require("fs");
const vm = require("vm");

function wait() {
    fs.writeSync(1, "{}\n");
    return fs.readSync(0, Buffer.alloc(1));
}

for (let number = 1; ; number++) {
    const source = "\n".repeat(number) + `(function gen_${number}(wait) { return wait(); })`;
    if (!vm.runInThisContext(source, { filename: `gen_${number}.js` })(wait)) break;
    gc();
}
