// Spends its time on throwing.
function thrower() {
  throw 1;
}
function catcher() {
  try {
    thrower();
  } catch {
    globalThis.caught = true;
  }
}
require('fs').writeSync(1, '{}\n');
for (;;) catcher();
