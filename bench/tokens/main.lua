-- Reads reference.py's lines from standard input. The argument is the folder of rank files.
local files = require("moonsieve.util.files")
local sieve = require("moonsieve")
local system = require("moonsieve.system")

local json, tokens = sieve.json, sieve.tokens

local counters, kinds = {}, json.object()
for line in io.lines() do
  local case = assert(json.decode(line))
  local tally = kinds[case.kind] or { texts = 0, wrong = 0, tokens = 0, missed = 0 }
  json.set(kinds, case.kind, tally)
  for name, count in pairs(case.counts) do
    counters[name] = counters[name] or assert(tokens.load(("%s/%s.tiktoken"):format(arg[1], name)))
    tally.wrong = tally.wrong + (counters[name].count(case.text) == count and 0 or 1)
  end
  tally.texts, tally.tokens = tally.texts + 1, tally.tokens + case.counts.o200k_base
  tally.missed = tally.missed + math.abs(tokens.estimate(case.text) - case.counts.o200k_base)
end

print(
  "| Text | Texts | Exact counts unlike tiktoken's, in 4 encodings | Mean error of the estimate |\n|---|---|---|---|"
)
local wrong = 0
for _, kind in ipairs(json.keys(kinds)) do
  local tally = kinds[kind]
  wrong = wrong + tally.wrong
  print(("| %s | %d | %d | %.1f%% |"):format(kind, tally.texts, tally.wrong, 100 * tally.missed / tally.tokens))
end

print(
  "\n| o200k_base tokens | Minified JSON Schema | describe: json | toon | pairs | rows |\n|---|---|---|---|---|---|"
)
local count = assert(counters.o200k_base, "tiktoken gave no counts").count
for _, name in ipairs(system.list("schemas")) do
  local text = assert(files.read("schemas/" .. name))
  local cells = { name, count(json.encode((json.decode(text, { ordered = true })))) }
  for _, format in ipairs({ "json", "toon", "pairs", "rows" }) do
    local description = assert(sieve.schema(text)):describe(format)
    cells[#cells + 1] = description and ("%d (%.0f%%)"):format(count(description), 100 * count(description) / cells[2])
      or "cannot carry"
  end
  print("| " .. table.concat(cells, " | ") .. " |")
end
os.exit(wrong == 0)
