--- Asks a model for better descriptions of the fields that fail most. Its output is used only as a description.
local json = require("moonsieve.json")
local model_overrides = require("moonsieve.policy.model_override")
local policies = require("moonsieve.policy")
local proposals = require("moonsieve.workbench.optimize.proposals")
local providers = require("moonsieve.providers")
local schema_emit = require("moonsieve.schema.emit")
local shapes = require("moonsieve.schema.shape")
local utf8 = require("moonsieve.util.utf8")

local description_rewriter = {}

local MOST_FIELDS = 3
local LONGEST_EXCERPT = 400
local LEAST_TOKENS = 200

local ANSWER = [[{
  "type": "object", "required": ["description"], "additionalProperties": false,
  "properties": { "description": { "type": "string", "minLength": 10, "maxLength": 240 } }
}]]
local TASK = "A language model fills in a JSON schema and makes the mistakes below. Write a new description for the "
  .. "part that is named: one or two short sentences that tell the model how to fill it in correctly for any input. "
  .. "Do not quote the inputs."

---@param value any
---@return string
local function excerpt(value)
  return utf8.truncate(type(value) == "string" and value or json.encode(value) or "", LONGEST_EXCERPT)
end

---@param target table
---@return string
local function question(target)
  local lines =
    { "Part: " .. target.label, "Its schema: " .. excerpt(schema_emit.emit_schema(target.shape)), "Mistakes:" }
  for _, example in ipairs(target.failures.examples) do
    lines[#lines + 1] = ("- For the input %s: %s"):format(json.encode(excerpt(example.input)), excerpt(example.message))
  end
  return table.concat(lines, "\n")
end

---@param schema moonsieve.Schema
---@param training_data moonsieve.TrainingData
---@param kept table<string, moonsieve.MappingRule>
---@return table[] worst first
local function targets(schema, training_data, kept)
  local root = training_data.failures_by_path["/"]
  local list = { root and { label = "the whole answer", shape = shapes.get_shape(schema), failures = root } or nil }
  for _, place in ipairs(proposals.get_mappable_fields(schema)) do
    local path, rule = place.field.path, kept[place.field.path] or {}
    local trouble = training_data.failures_by_path[place.data_path]
      or training_data.failures_by_path[place.data_path .. "/*"]
    if trouble and not (rule.drop or rule.flatten) then
      list[#list + 1] = { label = place.data_path, shape = place.field.shape, failures = trouble, path = path }
    end
  end
  table.sort(list, function(left, right)
    local more = left.failures.count - right.failures.count
    return more > 0 or (more == 0 and left.label < right.label)
  end)
  return { unpack(list, 1, math.min(#list, MOST_FIELDS)) }
end

--- The policy's last model, which is usually its strongest, reached in the same way.
---@param policy moonsieve.Policy
---@param options { rewriter?: string, timeout?: number }
---@return moonsieve.Policy
local function writer(policy, options)
  local last = policy.steps[#policy.steps]
  local settings = { name = "rewrite", schema = ANSWER, system = TASK, model = last.model, timeout = options.timeout }
  for name in pairs(providers.SETTINGS) do
    settings[name] = last.settings[name]
  end
  settings.max_tokens = settings.max_tokens and math.max(settings.max_tokens, LEAST_TOKENS)
  settings.record, settings.breaker = false, false
  return model_overrides.attach(policies.new(settings):with({ model = options.rewriter }))
end

--- Returns a proposal with a new description for each of the fields that fail most.
---@param policy moonsieve.Policy
---@param training_data moonsieve.TrainingData
---@param accepted_rules table<string, moonsieve.MappingRule> the rules so far
---@param options { rewriter?: string, timeout?: number }
---@return moonsieve.Proposal? proposal nil if nothing failed
---@return moonsieve.Error?
function description_rewriter.propose_descriptions(policy, training_data, accepted_rules, options)
  local proposal, labels, failure = { fields = {} }, {}, nil
  for _, target in ipairs(targets(policy.schema, training_data, accepted_rules)) do
    local answer, outcome = writer(policy, options):run(question(target))
    if not answer then
      failure = outcome
    elseif target.path then
      proposal.fields[target.path] = { description = answer.description }
    else
      proposal.description = answer.description
    end
    labels[#labels + 1] = answer and target.label
  end
  proposal.name = "describe " .. table.concat(labels, ", ")
  return labels[1] and proposal, failure --[[@as moonsieve.Error?]]
end

return description_rewriter
