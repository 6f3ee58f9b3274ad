// Links for each form of source text, of function and of call. Each calls `next` once.
'use strict';
const vm = require('vm');

const script = (text, options) => (next) => vm.runInThisContext(text, options)(next);
const locals = Array.from({length: 80}, (_, i) => `v${i}`);
const padding = '/* padding */ '.repeat(4);

class Shape {
  #secret(next) { next(); }
  field = this.area;
  get area() { return this.#secret(Shape.next); }
  static build(next) {
    Shape.next = next;
    return new Square();
  }
}
class Square extends Shape {}

const namespace = {inner: {}};
namespace.inner.inferred = function (next) { next(); };
const key = ['computed', 'Key'].join('');
function slowProperties(next) { next(); }
delete slowProperties.length;
Object.defineProperty(slowProperties, 'name', {value: 'renamed'});

module.exports = [
  Shape.build,
  (next) => class StaticOnly { static { next(); } },
  (next) => class StaticLast { field = 1; static last = next(); },
  (next) => new (class StaticFirst { static first = 1; field = next(); })(),
  namespace.inner.inferred,
  {[key](next) { next(); }}[key],
  slowProperties,
  function bound(next) { next(); }.bind(null),
  (next) => (function* generate() { yield next(); })().next(),
  async function beforeAwait(next) { await next(); },
  (next) => new Proxy({}, {get: function trap() { next(); }}).anything,
  function größe_関数_𠮷(next) { /* 😀 */ next(); },
  function café(next) { next(); },

  function evaluates(next) { eval('1;\n  (function inEval() { next(); })()'); },
  new Function('next', 'next()'),
  (next) => eval('next()\n//# sourceURL=named-by-comment.js'),
  (next) => eval(`${padding}\n${padding} next(); ${padding}`.slice(padding.length)),
  (next) => eval(`${padding}\n` + `${padding} next(); // ${process.pid}`),
  script('(function shifted(next) { next(); })',
         {filename: 'offsets.js', lineOffset: 100, columnOffset: 7}),
  script('\r\n\r\n(function crlf(next) {\r\n  next();\r\n})', 'crlf.js'),
  script('\r\u2028\u2029\n(function separators(next) {\r  next();\r})', 'séparateurs.js'),
  script(`(function manyLocals(next) { let ${locals}; next(() => [${locals}]); })`, 'locals.js'),
  (next) => vm.runInNewContext('(function otherContext() { next(); })()', {next}, 'context.js'),
  (next) => {
    globalThis.whileLoading = next;
    require('./top_level.js');
  },

  (next) => [1].map(function mapped() { next(); }),
  (next) => JSON.parse('1', function revive() { next(); }),
  (next) => 'a'.replace(/a/, function replacer() { next(); }),
  (next) => new Promise(function executor() { next(); }),
  (next) => require('./wasm.js')(function fromWasm() { next(); }).relay(),
  function intoAddon(next) {
    const addon = {exports: {}};
    process.dlopen(addon, process.env.ADDON);
    addon.exports(function fromAddon() { next(); });
  },
];
