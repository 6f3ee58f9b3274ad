// Computes a dozen calls deep. For each line of input, says how many rounds it has done.
function work(depth) {
    if (depth) return work(depth - 1) + 1;
    let total = 0;
    for (let number = 0; number < 200000; number++) total += (number * number) % 7;
    return total;
}

let rounds = 0;
function round() {
    globalThis.result = work(12);
    rounds++;
    setImmediate(round);
}

process.stdin.on("data", () => console.log(JSON.stringify(rounds)));
process.stdin.on("end", () => process.exit());
round();
