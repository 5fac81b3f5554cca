// Repairs a JSON list of texts from standard input. A refused one becomes null.
const { jsonrepair } = require("jsonrepair");
const { version } = require(require.resolve("jsonrepair").replace(/lib.cjs.*/, "package.json"));

const texts = JSON.parse(require("fs").readFileSync(0, "utf8")).map((text) => {
  try {
    return jsonrepair(text);
  } catch {
    return null;
  }
});
console.log(JSON.stringify({ version, texts }));
