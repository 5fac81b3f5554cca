--- Runs variants of a policy on the same cases, and collects their samples.
local errors = require("moonsieve.util.errors")
local eval_cases = require("moonsieve.workbench.eval.cases")
local json = require("moonsieve.json")
local json_pointer = require("moonsieve.util.json_pointer")
local log_redaction = require("moonsieve.util.log_redaction")
local model_overrides = require("moonsieve.policy.model_override")
local path_labels = require("moonsieve.telemetry.path_labels")
local run_summary = require("moonsieve.workbench.eval.summary")
local tables = require("moonsieve.util.tables")
local transport = require("moonsieve.transport")

local eval = {}

eval.VERSION = 1

-- Variants take turns, so that a change in the server's load meets them alike. A turn is long enough for the
-- server's prompt cache to serve most of it.
local TURN = 10
local TURN_FOR_EACH_JOB = 5
-- A variant that has met only transport failures, this many, measures nothing.
local HOPELESS_RUNS = 3

---@class moonsieve.EvalOptions
---@field jobs? integer runs at once; 1 unless given
---@field rate? number runs started each second, however many are under way
---@field repeat_count? integer times that each input is run
---@field timeout? number
---@field record? table
---@field on_progress? fun(done: integer, variant: string)

---@class moonsieve.VariantRuns
---@field name string
---@field policy moonsieve.Policy
---@field samples moonsieve.RunSample[]
---@field get_label fun(path: string): string
---@field unanswered integer runs that ended in a transport failure
---@field achieved_rate? number runs finished each second

---@class moonsieve.Evaluation
---@field cases moonsieve.EvalCase[]
---@field options moonsieve.EvalOptions
---@field done integer
---@field stopped? moonsieve.Error
local Evaluation = {}
Evaluation.__index = Evaluation

--- Names the scored fields of a policy. A key that neither its schema nor its transform can have named is data, such
--- as the key of a map, and becomes `*`.
---@param policy moonsieve.Policy
---@return fun(path: string): string
local function create_labeler(policy)
  local schema_text = policy.schema and assert(json.encode(policy.schema:bundle())) or ""
  local labels = { ["/"] = "/" }
  return function(path)
    if not labels[path] then
      local field_path, suffix = path:match("^(.*)( %(length%))$")
      local label = ""
      for _, key in ipairs(json_pointer.split_keys(field_path or path)) do
        local is_declared = schema_text:find(assert(json.encode(key)), 1, true)
          or (policy.options.transform and log_redaction.is_source_word(key))
        label = json_pointer.append_key(label, is_declared and key or "*")
      end
      labels[path] = label .. (suffix or "")
    end
    return labels[path]
  end
end

---@param variant moonsieve.VariantRuns
---@param index integer counts on through the rounds
---@param due? number when the run should have started; a late start is part of its latency
function Evaluation:run_one(variant, index, due)
  local case, options, policy = self.cases[(index - 1) % #self.cases + 1], self.options, variant.policy
  local late = due and math.max(0, transport.now() - due) or 0
  -- Variants never run at the same time.
  model_overrides.set_default(policy.model_override)
  local value, outcome =
    policy:run(case.input, { ctx = case.ctx, timeout = options.timeout, record = options.record, keep_digits = true })
  local trace = value == nil and outcome.trace or outcome --[[@as moonsieve.Trace]]
  local kind = trace.error and trace.error.kind
  if kind == "cancelled" then
    self.stopped = self.stopped or trace.error
    return
  end
  local sample = run_summary.create_sample(trace, {
    get_label = function(path)
      return path_labels.get_label(policy.schema, path)
    end,
  })
  sample.line, sample.seconds = case.line, sample.seconds + late
  sample.first_seconds = sample.first_seconds and sample.first_seconds + late
  if case.expected ~= nil then
    sample.right, sample.fields = eval_cases.score_value(case.expected, value, kind == "absent", variant.get_label)
  end
  table.insert(variant.samples, sample)
  variant.unanswered = variant.unanswered + (kind == "transport" and 1 or 0)
  if variant.unanswered == #variant.samples and #variant.samples >= math.min(HOPELESS_RUNS, #self.cases) then
    self.stopped = self.stopped or errors.new("transport", ("%s: %s"):format(variant.name, trace.error.message))
  end
  self.stopped, self.done = self.stopped or trace.record_error, self.done + 1
  if options.on_progress then
    options.on_progress(self.done, variant.name)
  end
end

---@param tasks moonsieve.Task[]
local function wait_all(tasks)
  for _, task in ipairs(tasks) do
    task:wait()
  end
end

---@param variant moonsieve.VariantRuns
---@param first integer
---@param last integer
function Evaluation:take_turn(variant, first, last)
  local tasks, upcoming = {}, first
  for job = 1, math.min(self.options.jobs or 1, last - first + 1) do
    tasks[job] = transport.spawn(function()
      while upcoming <= last and not self.stopped do
        upcoming = upcoming + 1
        self:run_one(variant, upcoming - 1)
      end
    end)
  end
  wait_all(tasks)
end

--- Starts runs by the clock and not as others end, so that a slow server gets a queue and not a lighter load.
---@param variant moonsieve.VariantRuns
---@param count integer
function Evaluation:hold_rate(variant, count)
  local tasks, started, interval = {}, transport.now(), 1 / self.options.rate
  local first_end, last_end
  for index = 1, count do
    local due = started + (index - 1) * interval
    self.stopped = self.stopped or select(2, transport.sleep(math.max(0, due - transport.now())))
    if self.stopped then
      break
    end
    tasks[index] = transport.spawn(function()
      self:run_one(variant, index, due)
      last_end = transport.now()
      first_end = first_end or last_end
    end)
  end
  wait_all(tasks)
  -- From the first end to the last, so that a server that keeps up shows the whole rate however slow each run is.
  variant.achieved_rate = #variant.samples > 1 and (#variant.samples - 1) / math.max(last_end - first_end, 1e-9) or nil
end

--- Runs each of `variants` on the cases in `cases`.
---@param variants moonsieve.Variant[]
---@param cases moonsieve.EvalCase[]
---@param options moonsieve.EvalOptions
---@return table[] results for each variant that ran: its `summary` and its `samples`
---@return moonsieve.Error? stopped why the evaluation is not complete
function eval.run_variants(variants, cases, options)
  local self = setmetatable({ cases = cases, options = options, done = 0 }, Evaluation)
  local count, measured = #cases * (options.repeat_count or 1), {}
  for index, variant in ipairs(variants) do
    measured[index] = { name = variant.name, policy = variant.policy, samples = json.array({}), unanswered = 0 }
    measured[index].get_label = create_labeler(variant.policy)
  end
  local turn = (options.rate or #variants == 1) and count or math.max(TURN, (options.jobs or 1) * TURN_FOR_EACH_JOB)
  for first = 1, count, turn do
    for place = 1, #measured do
      -- Each round of turns starts one variant later.
      local variant = measured[(place - 1 + (first - 1) / turn) % #measured + 1]
      if options.rate then
        self:hold_rate(variant, count)
      else
        self:take_turn(variant, first, math.min(count, first + turn - 1))
      end
    end
  end
  local results = json.array({})
  for _, variant in ipairs(measured) do
    if variant.samples[1] then
      local figures = run_summary.summarize_samples(variant.name, variant.samples)
      figures.achieved_rate = variant.achieved_rate
      results[#results + 1] = json.object({ summary = figures, samples = variant.samples }, { "summary", "samples" })
    end
  end
  return results, self.stopped
end

--- Returns the stored form of an evaluation.
---@param metadata { policy: string, data: string, complete: boolean, jobs?: integer, rate?: number }
---@param results table[]
---@return table
function eval.build_document(metadata, results)
  local own = { version = eval.VERSION, kind = "evaluation", time = os.date("!%Y-%m-%dT%H:%M:%SZ"), variants = results }
  return json.object(tables.merge(metadata, own), { "version", "kind", "time" })
end

return eval
