// The code that busy.js keeps running. The tests read its call graph from this text: each function
// is declared at the left margin, and is called by name or passed by name to a builtin.
function random() {
  state.seed = (Math.imul(state.seed, 1103515245) + 12345) >>> 0;
  return state.seed >>> 8;
}
function square(x) {
  return x * x;
}
function distance(point) {
  return Math.sqrt(square(point.x) + square(point.y)) * settings.scale;
}
function Point(x, y) {
  this.x = x;
  this.y = y;
}
function makePoint(odd) {
  const point = new Point(random() % 100, odd ? '7' : random() % 50);
  if (odd) point.extra = [];
  return point;
}
function fibonacci(n) {
  return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2);
}
function accumulate(point) {
  state.total += distance(point);
}
function byDistance(a, b) {
  return distance(a) - distance(b);
}
function geometry(odd) {
  const points = [];
  for (let i = 0; i < 40; i++) points.push(makePoint(odd && i === 20));
  points.forEach(accumulate);
  if (random() % 16 === 0) points.sort(byDistance);
  state.kept[random() % 5000] = points;
}
function fail(n) {
  if (n % 64 === 0) throw n;
  return square(n);
}
function guarded() {
  try {
    return fail(random());
  } catch (thrown) {
    return fibonacci(thrown % 5);
  }
}
function text(n) {
  const label = 'item-' + n + '-' + random();
  state.names.set(n % 512, label);
  return /(\d+)-(\d+)$/.test(label) ? JSON.stringify([label]).length : 0;
}
function invalidate() {
  if (random() % 3000 === 0) settings.scale = random() % 2 ? 1.5 : {valueOf: Math.random};
}
function round(i) {
  geometry(random() % 1500 === 0);
  invalidate();
  return fibonacci(9) + guarded() + text(i);
}
function work(rounds) {
  let sum = 0;
  for (let i = 0; i < rounds; i++) sum += round(i);
  return sum;
}
