--- Searches for a better wire schema by trying one proposal at a time on top of those already accepted.
local acceptance = require("moonsieve.workbench.optimize.acceptance")
local description_rewriter = require("moonsieve.workbench.optimize.rewrite_descriptions")
local json = require("moonsieve.json")
local mappings = require("moonsieve.schema.mapping")
local policy_variants = require("moonsieve.workbench.eval.variants")
local proposals = require("moonsieve.workbench.optimize.proposals")
local tables = require("moonsieve.util.tables")

local optimize = {}

---@class moonsieve.ProposalResult
---@field name string
---@field is_accepted boolean
---@field reason string
---@field summary? moonsieve.VariantSummary if it got as far as the model

---@class moonsieve.OptimizeOptions
---@field drop string[]
---@field rewriter? string
---@field timeout? number
---@field measure fun(name: string, policy: moonsieve.Policy): moonsieve.VariantSummary?, moonsieve.Error?
---@field on_trial fun(trial: moonsieve.ProposalResult)

---@class moonsieve.ProposalSearch
---@field policy moonsieve.Policy
---@field training_data moonsieve.TrainingData
---@field options moonsieve.OptimizeOptions
---@field data table the rules so far
---@field before moonsieve.VariantSummary
---@field after moonsieve.VariantSummary
---@field trials moonsieve.ProposalResult[]
---@field mapping? moonsieve.Mapping nil while nothing is gained
local Search = {}
Search.__index = Search

--- A field that is dropped or flattened takes no other rule, nor do those inside a dropped one.
---@param data table
---@param proposal moonsieve.Proposal
---@return table
local function merged(data, proposal)
  local fields = json.copy(data.fields or {})
  for path, rule in pairs(proposal.fields) do
    local own = fields[path] or {}
    if rule.drop or rule.flatten then
      fields[path] = rule
    elseif not (own.drop or own.flatten) then
      fields[path] = tables.merge(own, rule)
    end
  end
  for outer, rule in pairs(fields) do
    for path in pairs(rule.drop and fields or {}) do
      fields[path] = path:sub(1, #outer + 1) ~= outer .. "/" and fields[path] or nil
    end
  end
  return { version = mappings.VERSION, description = proposal.description or data.description, fields = fields }
end

---@param result moonsieve.ProposalResult
function Search:note(result)
  table.insert(self.trials, result)
  self.options.on_trial(result)
end

---@param proposal moonsieve.Proposal?
---@return moonsieve.Error? stopped
function Search:try(proposal)
  if not proposal then
    return nil
  end
  local schema, data = assert(self.policy.schema), merged(self.data, proposal)
  if json.equal(data, merged(self.data, { name = "", fields = {} })) then
    return nil
  end
  local mapping, err = mappings.new(schema, data)
  local candidate, why
  if mapping then
    why = select(2, acceptance.is_reversible(mapping, schema, self.training_data.values))
    candidate, err = policy_variants.apply_overrides(self.policy, { mapping = mapping })
  end
  if why or not candidate then
    self:note({ name = proposal.name, is_accepted = false, reason = why or (err and err.message) or "" })
    return nil
  end
  local summary, stopped = self.options.measure(proposal.name, candidate)
  if summary then
    local kept, verdict = acceptance.is_improvement(self.after, summary)
    self:note({ name = proposal.name, is_accepted = kept, reason = verdict, summary = summary })
    if kept then
      self.data, self.mapping, self.after = data, mapping, summary
    end
  end
  return stopped
end

---@return moonsieve.Error? stopped
function Search:try_descriptions()
  local proposal, err =
    description_rewriter.propose_descriptions(self.policy, self.training_data, self.data.fields or {}, self.options)
  if err and err.kind == "cancelled" then
    return err
  elseif err and not proposal then
    self:note({ name = "rewrite descriptions", is_accepted = false, reason = "the model gave none: " .. err.message })
  end
  return self:try(proposal)
end

--- Measures `policy`, and then tries each kind of proposal.
---@param policy moonsieve.Policy
---@param training_data moonsieve.TrainingData
---@param options moonsieve.OptimizeOptions
---@return moonsieve.ProposalSearch? search nil if not even the policy as it stands could be measured
---@return moonsieve.Error? stopped
function optimize.run_search(policy, training_data, options)
  local before, stopped = options.measure("before", policy)
  if not before then
    return nil, stopped
  end
  local schema, current = assert(policy.schema), policy.options.mapping
  local search = setmetatable({
    policy = policy,
    training_data = training_data,
    options = options,
    data = current and current.data or {},
    before = before,
    after = before,
    trials = {},
  }, Search)
  stopped = search:try(proposals.propose_drop(schema, options.drop))
    or search:try(proposals.propose_flatten(schema, training_data))
    or search:try(proposals.propose_defaults(schema, training_data))
    or search:try_descriptions()
    or search:try(proposals.propose_short_keys(schema))
  return search, stopped
end

return optimize
