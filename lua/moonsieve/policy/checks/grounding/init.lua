--- Checks that the values of selected fields occur in the input.
local digits = require("moonsieve.json.digits")
local grounding_source = require("moonsieve.policy.checks.grounding.source")
local json = require("moonsieve.json")
local json_pointer = require("moonsieve.util.json_pointer")
local shapes = require("moonsieve.schema.shape")

local grounding = {}

local KINDS = { text = true, amount = true, date = true }
-- The default of `limits.issues`.
local MAX_ISSUE_COUNT = 100

---@class moonsieve.GroundingRule
---@field field string
---@field path string[] `*` stands for every item or member
---@field as? string
---@field decimal_places integer the value is the amount times ten to this power
---@field order? "dmy"|"mdy"

--- Converts `field` to a rule, or returns nil and an error message.
---@param field table as `checks.grounded` takes it
---@return moonsieve.GroundingRule?
---@return string? mistake
function grounding.parse_rule(field)
  local zeros = tostring(field.scale or 1):match("^1(0*)$")
  if not field[1] then
    return nil, 'a field needs its name first, as in { "total_cents", scale = 100 }'
  elseif field.as and not KINDS[field.as] then
    return nil, "'as' must be text, amount or date"
  elseif not zeros then
    return nil, "'scale' must be a power of ten"
  elseif field.order and field.order ~= "dmy" and field.order ~= "mdy" then
    return nil, "'order' must be dmy or mdy"
  end
  local path = json_pointer.split_keys(field[1]:find("^/") and field[1] or "/" .. field[1]:gsub("%.", "/"))
  return { field = field[1], path = path, as = field.as, decimal_places = #zeros, order = field.order }
end

---@param node table a shape
---@param path string[]
---@param depth integer
---@return boolean
local function declares(node, path, depth)
  local key = path[depth]
  for _, branch in ipairs(node.branches or {}) do
    if declares(branch, path, depth) then
      return true
    end
  end
  if key == nil or node.kind == "any" then
    return true
  elseif node.kind == "array" then
    return declares(node.items, path, key == "*" and depth + 1 or depth)
  elseif node.kind == "object" and node.by_name[key] then
    return declares(node.by_name[key].shape, path, depth + 1)
  end
  return node.kind == "object" and (key == "*" or not node.fields[1])
end

--- Returns an error message if one of `rules` names a field that `schema` lacks, since that rule would always pass.
---@param rules moonsieve.GroundingRule[]
---@param schema moonsieve.Schema
---@return string? mistake
function grounding.find_unknown_field(rules, schema)
  for _, rule in ipairs(rules) do
    if not declares(shapes.get_shape(schema), rule.path, 1) then
      return ("the schema has no field '%s'"):format(rule.field)
    end
  end
  return nil
end

--- Calls `visit` for each string and number at a path, or inside what is there.
---@param value any
---@param path string[]
---@param depth integer
---@param keys (string|integer)[] the keys that lead to `value`; they are `visit`'s to read during the call only
---@param visit fun(leaf: any)
local function walk(value, path, depth, keys, visit)
  local key, kind, level = path[depth], json.type(value), #keys + 1
  if kind == "array" then
    for index, item in ipairs(value) do
      keys[level] = index - 1
      walk(item, path, key == "*" and depth + 1 or depth, keys, visit)
    end
  elseif kind == "object" then
    for _, name in ipairs((key == nil or key == "*") and json.keys(value) or { key }) do
      if value[name] ~= nil then
        keys[level] = name
        walk(value[name], path, depth + 1, keys, visit)
      end
    end
  elseif key == nil and (kind == "string" or json.is_number(value)) then
    visit(value)
  end
  keys[level] = nil
end

---@param rule moonsieve.GroundingRule
---@param leaf any
---@param keys (string|integer)[]
---@return moonsieve.Issue
local function create_issue(rule, leaf, keys)
  local pointer = ""
  for _, key in ipairs(keys) do
    pointer = json_pointer.append_key(pointer, key)
  end
  local scaled = rule.decimal_places > 0 and (", divided by 1%s,"):format(("0"):rep(rule.decimal_places)) or ""
  local message = ("%s%s does not occur in the input"):format(json.encode(leaf), scaled)
  return { path = pointer, code = "grounded", message = message }
end

--- Returns an issue for each string or number that `rules` select in `value` and that does not occur in `input`.
---@param rules moonsieve.GroundingRule[]
---@param value any
---@param input any text, or a table whose strings and numbers are searched
---@return moonsieve.Issue[]? issues the first MAX_ISSUE_COUNT of them
---@return moonsieve.Error? err a limit was passed
function grounding.find_issues(rules, value, input)
  local source, err = grounding_source.new(input)
  if not source then
    return nil, err
  end
  local issues, keys, exact = {}, {}, digits.restore(value)
  for _, rule in ipairs(rules) do
    walk(exact, rule.path, 1, keys, function(leaf)
      if not err and #issues < MAX_ISSUE_COUNT then
        local spans
        spans, err = source:find_spans(rule, leaf)
        issues[#issues + 1] = spans and not spans[1] and create_issue(rule, leaf, keys) or nil
      end
    end)
  end
  source:close()
  return not err and issues or nil, err
end

return grounding
