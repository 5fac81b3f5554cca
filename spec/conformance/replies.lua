--- The labelled replies. Arguments: the directory of suites, and that of the cases.
local reply_cases = require("spec.support.reply_cases")

local CASE_FILES = {
  { name = "cases.jsonl", min_recovered_share = 1 },
  { name = "compact.jsonl", min_recovered_share = 1 },
  { name = "regressions.jsonl", min_recovered_share = 0.95 },
}

local passed = true
for _, file in ipairs(CASE_FILES) do
  local score = assert(reply_cases.score_file(arg[2] .. "/" .. file.name))
  for _, outcome in ipairs({ "missed", "wrong" }) do
    for _, case in ipairs(score[outcome]) do
      print(outcome, case)
    end
  end
  local summary = "%s: %d of %d recovered, %d wrong values in %d cases"
  print(summary:format(file.name, score.recovered, score.recoverable, #score.wrong, score.cases))
  passed = passed and #score.wrong == 0 and score.recovered / score.recoverable >= file.min_recovered_share
end
os.exit(passed and 0 or 1)
