--- Preserves the model's digits through a run, whose checks, mappings and transform see doubles.
local digits = require("moonsieve.json.digits")
local json = require("moonsieve.json")
local shapes = require("moonsieve.schema.shape")

local exact_values = {}

--- Whether the run's doubles pass through code after which their digits are restored.
---@param run moonsieve.Run
---@return boolean
local function requires_links(run)
  return (run.record or run.parent or run.policy.checks[1] or run.options.offline) and true or false
end

--- Returns whether anything reads the exact form of the value of `run`.
---@param run moonsieve.Run
---@return boolean
function exact_values.is_required(run)
  return run.options.keep_digits or requires_links(run)
end

--- Unboxes `5.0` and `5e0` where `node` is an integer, since a consumer's integer type may refuse those.
---@param exact any changed in place
---@param node moonsieve.Shape?
---@return any exact
local function normalize_integers(exact, node)
  node = node and node.kind == "union" and shapes.find_branch(node, exact) or node
  if not node or node.kind == "number" then
    return exact
  elseif node.kind == "integer" and json.is_number(exact) then
    return (json.decode(tostring(exact)))
  elseif node.kind == json.type(exact) and type(exact) == "table" then
    for key, member in pairs(exact) do
      if type(member) == "table" or type(member) == "userdata" then
        local field = node.kind == "object" and node.by_name[key]
        local item = node.kind == "array" and (node.prefix[key] or node.items)
        exact[key] = normalize_integers(member, item or field and field.shape or shapes.get_undeclared_shape(node, key))
      end
    end
  end
  return exact
end

--- Returns the exact form of the accepted `value`.
---@param run moonsieve.Run
---@param step moonsieve.Step
---@param value any valid under the policy's schema
---@param exact any the exact form of the reply, before mappings and migrations
---@return any exact nil if the model's digits are not valid under the policy's schema
function exact_values.resolve_exact_value(run, step, value, exact)
  local policy, index = run.policy, #step.mappings
  -- A mapping that is made from data only moves numbers, so it takes boxes.
  while exact ~= nil and index > 0 and step.mappings[index].data do
    exact, index = step.mappings[index].decode(exact), index - 1
  end
  if index > 0 or policy.migrations then
    exact = digits.restore(value, { exact })
    if not policy.schema:validate(exact) then
      return nil
    end
  end
  exact = normalize_integers(exact, shapes.get_shape(policy.schema))
  if requires_links(run) or policy.options.transform then
    digits.link(value, exact)
  end
  return exact
end

--- Returns the result of a successful run: the exact form of `result` under `keep_digits`, and otherwise `result`
--- itself.
---@param run moonsieve.Run
---@param result any the value after the transform
---@return any
function exact_values.get_result(run, result)
  local parent, exact = run.parent, run.exact_value
  if not (run.options.keep_digits or parent) then
    return result
  elseif run.policy.options.transform then
    local input = digits.restore(run.input)
    local has_digits = exact ~= nil or run.nested_results or not rawequal(input, run.input)
    exact = digits.restore(result, has_digits and { exact or run.trace.value, input, run.nested_results } or nil)
  end
  if exact == nil or rawequal(exact, result) then
    return result
  elseif parent then
    parent.nested_results = parent.nested_results or {}
    table.insert(parent.nested_results, exact)
  end
  return run.options.keep_digits and exact or digits.link(result, exact)
end

return exact_values
