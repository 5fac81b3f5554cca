--- Splits the inputs into a training set and a held-out set, and collects the failures of the training set.
local digits = require("moonsieve.json.digits")
local eval_cases = require("moonsieve.workbench.eval.cases")
local json = require("moonsieve.json")
local path_labels = require("moonsieve.telemetry.path_labels")
local run_summary = require("moonsieve.workbench.eval.summary")
local shapes = require("moonsieve.schema.shape")

local training = {}

local EXAMPLES_FOR_EACH_FIELD = 3

---@class moonsieve.FieldFailures
---@field count integer
---@field codes table<string, true>
---@field examples { input: any, message: string }[]

---@class moonsieve.TrainingData
---@field run_count integer
---@field values any[] that were accepted
---@field failures_by_path table<string, moonsieve.FieldFailures> by data path, such as "/a/*/b"; "/" is the root
---@field held_out moonsieve.EvalCase[]

--- The same whatever the order of keys, which a recording does not keep.
---@param input any nil where a recording has redacted it
---@return string
local function identity(input)
  return input == nil and "" or shapes.compute_value_key(input)
end

--- Holds out the labelled inputs that no recording has. If those are under half, it takes recorded ones too.
---@param list moonsieve.EvalCase[]
---@param recorded table<string, true>
---@return table<string, true> held
local function hold_out(list, recorded)
  local held, count, seen, known = {}, 0, {}, {}
  for _, case in ipairs(list) do
    local key = identity(case.input)
    if case.expected ~= nil and not known[key] then
      known[key] = true
      if recorded[key] then
        seen[#seen + 1] = key
      else
        held[key], count = true, count + 1
      end
    end
  end
  -- By a fixed shuffle, since data files often repeat their labels in a cycle.
  local order, state = {}, 1
  for _, key in ipairs(seen) do
    state = state * 48271 % 2147483647
    order[key] = state
  end
  table.sort(seen, function(left, right)
    return order[left] < order[right]
  end)
  for index = 1, math.ceil((count + #seen) / 2) - count do
    held[seen[index]] = true
  end
  return held
end

---@param learnt moonsieve.TrainingData
---@param schema moonsieve.Schema
---@param record table
---@param expected any
local function learn(learnt, schema, record, expected)
  local function note(path, code, problem)
    local trouble = learnt.failures_by_path[path] or { count = 0, codes = {}, examples = {} }
    learnt.failures_by_path[path], trouble.count, trouble.codes[code] = trouble, trouble.count + 1, true
    for _, example in ipairs(trouble.examples) do
      problem = example.message ~= problem and problem or nil
    end
    if problem and #trouble.examples < EXAMPLES_FOR_EACH_FIELD then
      table.insert(trouble.examples, { input = record.input, message = problem })
    end
  end
  learnt.run_count = learnt.run_count + 1
  local sample = run_summary.create_sample(record, {
    include_replies = true,
    get_label = function(path)
      return path_labels.get_label(schema, path)
    end,
  })
  for _, fault in ipairs(sample.faults) do
    if fault.reply then
      note(fault.path or "/", fault.code, fault.message)
    end
  end
  if run_summary.ACCEPTED_OUTCOMES[record.outcome] and record.value ~= nil and schema:validate(record.value) then
    table.insert(learnt.values, record.value)
    if expected ~= nil then
      eval_cases.compare_fields(expected, digits.restore(record).value, "", function(path, right, wanted, given)
        if not right then
          local wrote = given ~= nil and json.encode(given) or "nothing"
          note(path, "expected", ("the answer was %s, but %s is right"):format(wrote, json.encode(wanted)))
        end
      end)
    end
  end
end

--- Returns the accepted values and the failures of the training `runs`, and the held-out cases of `cases`.
---@param schema moonsieve.Schema
---@param runs table[] recorded
---@param cases moonsieve.EvalCase[]
---@return moonsieve.TrainingData
function training.collect_failures(schema, runs, cases)
  local recorded, expected = {}, {}
  for _, record in ipairs(runs) do
    recorded[identity(record.input)] = true
  end
  local held, learnt = hold_out(cases, recorded), { run_count = 0, values = {}, failures_by_path = {}, held_out = {} }
  for _, case in ipairs(cases) do
    local key = identity(case.input)
    expected[key], learnt.held_out[#learnt.held_out + 1] = case.expected, held[key] and case or nil
  end
  for _, record in ipairs(runs) do
    local key = identity(record.input)
    if not held[key] then
      learn(learnt, schema, record, expected[key])
    end
  end
  return learnt
end

return training
