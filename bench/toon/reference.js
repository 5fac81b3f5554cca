// Times the TypeScript reference on each workload named on standard input, and answers with one line of JSON for each.
const assert = require("node:assert");
const fs = require("node:fs");
const readline = require("node:readline");

function spent(since) {
  const { user, system } = process.cpuUsage(since);
  return user + system;
}

function microseconds(seconds, call) {
  const start = process.cpuUsage();
  let count = 0;
  while (spent(start) < seconds * 1e6) {
    for (const goal = count + (count >> 2) + 1; count < goal; count++) call();
  }
  return spent(start) / count;
}

async function main() {
  const { decode, encode } = await import(`${process.env.NODE_PATH}/@toon-format/toon/dist/index.mjs`);
  for await (const line of readline.createInterface({ input: process.stdin })) {
    const [path, seconds] = line.split(" ");
    const texts = JSON.parse(fs.readFileSync(path, "utf8"));
    const value = JSON.parse(texts.json);
    assert.equal(encode(value), texts.toon);
    const times = {
      read: microseconds(seconds, () => decode(texts.toon)),
      write: microseconds(seconds, () => encode(value)),
      "to JSON": microseconds(seconds, () => JSON.stringify(decode(texts.toon))),
      "from JSON": microseconds(seconds, () => encode(JSON.parse(texts.json))),
    };
    console.log(JSON.stringify(times));
  }
}

main();
