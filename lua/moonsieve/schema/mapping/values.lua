--- Converts values and paths between a schema and its wire schema, by a plan. A part that does not match its shape
--- passes through unchanged, for the validator to report.
local json = require("moonsieve.json")
local json_pointer = require("moonsieve.util.json_pointer")
local shapes = require("moonsieve.schema.shape")

local mapping_values = {}

---@class moonsieve.ConversionState
---@field fills_defaults? boolean fill absent fields from the schema's defaults
---@field is_partial? boolean the value is incomplete, so absent fields stay absent
---@field conflicting_key? string an undeclared key that has no place on the other side

---@param plan moonsieve.MappingPlan of a union
---@param value any
---@param side "real"|"wire" where the value comes from
---@return moonsieve.MappingPlan?
local function branch_of(plan, value, side)
  return (side == "real" and plan.child_plans or plan.by_wire)[shapes.find_branch(plan[side], value) or false]
end

---@param plan moonsieve.MappingPlan of an array
---@param index any from 1
---@return moonsieve.MappingPlan
local function item_of(plan, index)
  return plan.child_plans[plan.real.prefix[index] or plan.real.items]
end

local cross

---@param links moonsieve.FieldMapping[]
---@param value table
---@param wire table
---@param crossing moonsieve.ConversionState
local function encode_fields(links, value, wire, crossing)
  for _, link in ipairs(links) do
    local member, rule = value[link.field.name], link.rule
    if member == nil and rule.required then
      member = link.field.shape.default
    end
    if link.flattened_links and type(member) == "table" then
      encode_fields(link.flattened_links, member, wire, crossing)
      for key in pairs(member) do
        crossing.conflicting_key = crossing.conflicting_key or (not link.field.shape.by_name[key] and key or nil)
      end
    elseif link.key and member ~= nil and (rule.default == nil or not json.equal(member, rule.default)) then
      json.set(wire, link.key, cross(link.plan, member, "real", crossing))
    end
  end
end

---@param links moonsieve.FieldMapping[]
---@param wire table
---@return boolean
local function any_present(links, wire)
  for _, link in ipairs(links) do
    if (link.key and wire[link.key] ~= nil) or (link.flattened_links and any_present(link.flattened_links, wire)) then
      return true
    end
  end
  return false
end

--- What a field is when the wire does not hold it.
---@param link moonsieve.FieldMapping
---@param crossing moonsieve.ConversionState
---@return any
local function implied(link, crossing)
  if link.rule.fill ~= nil then
    return json.copy(link.rule.fill)
  elseif link.rule.default ~= nil then
    return json.copy(link.rule.default)
  elseif crossing.fills_defaults and not link.field.required and link.field.shape.default ~= nil then
    return json.copy(link.field.shape.default)
  end
end

---@param links moonsieve.FieldMapping[]
---@param wire table
---@param crossing moonsieve.ConversionState
---@return table
local function decode_fields(links, wire, crossing)
  local value = {}
  for _, link in ipairs(links) do
    local name = link.field.name
    if link.key and wire[link.key] ~= nil then
      value[name] = cross(link.plan, wire[link.key], "wire", crossing)
    elseif
      link.flattened_links
      and ((link.field.required and not crossing.is_partial) or any_present(link.flattened_links, wire))
    then
      value[name] = decode_fields(link.flattened_links, wire, crossing)
    elseif not crossing.is_partial then
      value[name] = implied(link, crossing)
    end
  end
  return value
end

---@param plan moonsieve.MappingPlan
---@param value table
---@param side "real"|"wire"
---@param crossing moonsieve.ConversionState
---@return table
local function cross_object(plan, value, side, crossing)
  local result = side == "real" and json.object({}, {}) or decode_fields(plan.links, value, crossing)
  if side == "real" then
    encode_fields(plan.links, value, result, crossing)
  end
  for key, undeclared in pairs(value) do
    if not plan[side].by_name[key] then
      if plan.real.by_name[key] or plan.wire.by_name[key] then
        crossing.conflicting_key = crossing.conflicting_key or key
      else
        result[key] = cross(plan.child_plans[shapes.get_undeclared_shape(plan.real, key)], undeclared, side, crossing)
      end
    end
  end
  return result
end

--- A value as the other side has it.
---@param plan moonsieve.MappingPlan?
---@param value any
---@param side "real"|"wire" where it comes from
---@param crossing moonsieve.ConversionState
---@return any
function cross(plan, value, side, crossing)
  local kind = plan and plan.real.kind
  if not plan then
    return value
  elseif kind == "enum" then
    return (side == "real" and plan.to_wire or plan.to_real)[value] or value
  elseif kind == "union" then
    local branch = branch_of(plan, value, side)
    -- Until its tag has come, a partial value's keys cannot be read.
    if not branch and crossing.is_partial and plan.real.tag and json.type(value) == "object" then
      return {}
    end
    return cross(branch, value, side, crossing)
  elseif kind ~= json.type(value) or type(value) ~= "table" then
    return value
  elseif kind == "object" then
    return cross_object(plan, value, side, crossing)
  end
  local items = json.array({})
  for index, item in ipairs(value) do
    items[index] = cross(item_of(plan, index), item, side, crossing)
  end
  return items
end

--- Converts a value from its `side` to the other side.
mapping_values.convert_value = cross

--- The link that real keys lead to from `keys[at]`, through flattened objects.
---@param links moonsieve.FieldMapping[]
---@param keys string[]
---@param at integer
---@return moonsieve.FieldMapping?
local function real_link(links, keys, at)
  for _, link in ipairs(links) do
    if link.field.name == keys[at] then
      return link.flattened_links and real_link(link.flattened_links, keys, at + 1) or link
    end
  end
end

--- The branch that a path goes on in: the value's, else the first that has the next key.
---@return moonsieve.MappingPlan?
local function branch_for(plan, value, key, side)
  local found = value ~= nil and branch_of(plan, value, side) or nil
  for _, branch in ipairs(plan.real.branches) do
    local inner = plan.child_plans[branch]
    local has_key = (branch.kind == "array" and tonumber(key)) or (branch.kind == "object" and inner[side].by_name[key])
    found = found or (has_key and inner or nil)
  end
  return found
end

--- Converts the JSON Pointer `path` from `side` to the other side.
---@param plan moonsieve.MappingPlan?
---@param path string
---@param side "real"|"wire" where it comes from
---@param value any what it points into, if known; it tells a union's branches apart
---@return string
function mapping_values.convert_path(plan, path, side, value)
  local keys, at, result = json_pointer.split_keys(path), 1, ""
  while keys[at] do
    local key = keys[at]
    plan = plan and plan.real.kind == "union" and branch_for(plan, value, key, side) or plan
    local kind, taken, given = plan and plan.real.kind, { key }, { key }
    ---@cast plan -nil
    local link = kind == "object"
      and (side == "wire" and plan.by_key[key] or side == "real" and real_link(plan.links, keys, at))
    if link and not link.key then
      return result
    elseif link then
      taken, given, plan = link.names, { link.key }, link.plan
      if side == "wire" then
        taken, given = given, taken
      end
    elseif kind == "array" and tonumber(key) then
      taken = { tonumber(key) + 1 }
      plan = item_of(plan, taken[1])
    else
      plan = kind == "object" and plan.child_plans[shapes.get_undeclared_shape(plan.real, key)] or nil
    end
    for _, each in ipairs(taken) do
      value = type(value) == "table" and value[each] or nil
    end
    for _, each in ipairs(given) do
      result = json_pointer.append_key(result, each)
    end
    at = at + #taken
  end
  return result
end

return mapping_values
