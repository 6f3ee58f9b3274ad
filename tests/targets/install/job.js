// Prints the part of its own stack that is in this file, and blocks.
const fs = require('fs');

function ownStack() {
  Error.prepareStackTrace = (_, sites) => sites.slice(1).filter((site) => site.getFileName() === __filename);
  return new Error().stack.map((site) => [site.getFunctionName() || '<anonymous>', site.getLineNumber()]);
}

function inner() { fs.writeSync(1, JSON.stringify(ownStack()) + '\n'); fs.readSync(0, Buffer.alloc(1)); }
function outer() { inner(); }
outer();
