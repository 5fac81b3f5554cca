--- Scores schema:parse on a file of labelled replies.
local files = require("moonsieve.util.files")
local sieve = require("moonsieve")

local reply_cases = {}

--- Scores the cases in the JSON Lines file `path`. A case with `optional` may be refused, so it counts only if its
--- value is wrong.
function reply_cases.score_file(path)
  local lines, unreadable = files.iterate_lines(path)
  if not lines then
    return nil, unreadable
  end
  local score = { cases = 0, recoverable = 0, recovered = 0, missed = {}, wrong = {} }
  for _, line in lines do
    local case = assert(sieve.json.decode(line, { ordered = true }))
    local options = { format = case.format, finish = case.finish }
    local value, err = assert(sieve.schema(case.schema)):parse(case.text, options)
    local must_recover = not case.reject and not case.optional
    score.cases, score.recoverable = score.cases + 1, score.recoverable + (must_recover and 1 or 0)
    if value == nil then
      score.missed[#score.missed + 1] = must_recover and case.id .. ": " .. err or nil
    elseif case.reject or not sieve.json.equal(value, case.expect) then
      table.insert(score.wrong, case.id .. ": " .. sieve.json.encode(value))
    elseif must_recover then
      score.recovered = score.recovered + 1
    end
  end
  return score
end

return reply_cases
