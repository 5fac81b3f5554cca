--- Applies a mapping's rules to a shape, producing a plan that pairs each real shape with its wire shape.
local json = require("moonsieve.json")
local schema_emit = require("moonsieve.schema.emit")
local schemas = require("moonsieve.schema")
local shapes = require("moonsieve.schema.shape")
local tables = require("moonsieve.util.tables")

local mapping_plan = {}

---@class moonsieve.MappingRule
---@field key? string
---@field members? table<string, string>
---@field description? string
---@field flatten? boolean
---@field default? any
---@field required? boolean
---@field drop? boolean
---@field fill? any

---@class moonsieve.FieldMapping one field of a real object
---@field field moonsieve.ShapeField
---@field rule moonsieve.MappingRule
---@field names string[] its keys, from the object that holds it on the wire
---@field key? string on the wire, unless it is dropped or flattened
---@field plan moonsieve.MappingPlan
---@field flattened_links? moonsieve.FieldMapping[] the fields of a flattened object

---@class moonsieve.MappingPlan
---@field real moonsieve.Shape
---@field wire moonsieve.Shape
---@field child_plans table<moonsieve.Shape, moonsieve.MappingPlan> of items, branches and undeclared keys
---@field links moonsieve.FieldMapping[]
---@field by_key table<string, moonsieve.FieldMapping>
---@field by_wire table<moonsieve.Shape, moonsieve.MappingPlan> a union's branches
---@field to_wire? table<string, string> enum members
---@field to_real? table<string, string>

---@class moonsieve.MappingPlanner
---@field rules table<string, moonsieve.MappingRule>
---@field plans table<any, table<moonsieve.Shape, moonsieve.MappingPlan>>
---@field objects table<string, moonsieve.MappingPlan> the first plan of each object, by its id on the wire
---@field repeats moonsieve.MappingPlan[] the later ones, which share its links
---@field used table<string, boolean> the paths of the fields that were reached
---@field aliased table<table, table<string, boolean>> the members that each `members` rule found
---@field unions moonsieve.MappingPlan[]
---@field placed { link: moonsieve.FieldMapping, placed: moonsieve.ShapeField, certain: boolean }[]
---@field problem? string
local Planner = {}
Planner.__index = Planner

-- Contexts: no aliases for members, and no rules at all.
local PLAIN, VERBATIM, NO_RULE = {}, {}, {}
local OBJECT_PARTS =
  { "fields", "by_name", "pattern_properties", "additional", "property_names", "minProperties", "maxProperties" }

---@param path string
---@param message string
function Planner:refuse(path, message)
  self.problem = self.problem or path .. ": " .. message
end

--- Whether every value of a union shows its branch, before and after its keys change.
---@param union moonsieve.Shape
---@return boolean
local function is_separable(union)
  for _, branch in ipairs(union.tag and union.branches or {}) do
    if not branch.by_name[union.tag].required then
      return false
    end
  end
  return union.tag ~= nil or union.disjoint
end

---@param plan moonsieve.MappingPlan
---@param members table<string, string>
function Planner:enum(plan, members)
  local values, taken = {}, {}
  plan.to_wire, plan.to_real, self.aliased[members] = {}, {}, self.aliased[members] or {}
  for index, value in ipairs(plan.real.values) do
    values[index] = members[value] or value
    if members[value] then
      plan.to_wire[value], plan.to_real[members[value]], self.aliased[members][value] = members[value], value, true
    end
    if taken[values[index]] then
      self:refuse(plan.real.path, ("two members would both be %s"):format(json.encode(values[index])))
    end
    taken[values[index]] = true
  end
  plan.wire.values = values
end

--- The description on the wire: what a short key and short members stand for, then the field's own words.
---@param link moonsieve.FieldMapping
---@return string?
local function legend(link)
  local rule, parts, members = link.rule, {}, {}
  local description = rule.description or link.field.shape.description
  parts[1] = rule.key and rule.key ~= link.field.name and table.concat(link.names, ".") or nil
  parts[#parts + 1] = description ~= "" and description or nil
  for _, member in ipairs(json.keys(rule.members or {})) do
    members[#members + 1] = rule.members[member] ~= member and rule.members[member] .. "=" .. member or nil
  end
  parts[#parts + 1] = #members > 0 and table.concat(members, ", ") or nil
  return #parts > 0 and table.concat(parts, "; ") or nil
end

---@param node moonsieve.Shape
---@param value any
---@return boolean
local function fits(node, value)
  return assert(schemas.new(schema_emit.emit_schema(node), { formats = false })):validate(value) == true
end

---@param field moonsieve.ShapeField
---@param rule moonsieve.MappingRule
---@return string?
local function rule_problem(field, rule)
  local node = field.shape
  local implied = rule.fill == nil and rule.default or rule.fill
  if rule.drop and field.required and rule.fill == nil then
    return "a required field that is dropped needs a fill"
  elseif implied ~= nil and not fits(node, implied) then
    return json.encode(implied) .. " is not valid there"
  elseif rule.default ~= nil and not field.required then
    return "only a required field can take a default: absent already means absent"
  elseif rule.required and (field.required or node.default == nil) then
    return "only an optional field with a default can be made required"
  elseif rule.flatten and (node.kind ~= "object" or node.nullable or node.recursive or shapes.is_map(node)) then
    return "only an object with fixed fields, neither nullable nor recursive, can be flattened"
  end
end

---@param links moonsieve.FieldMapping[]
---@return boolean
local function always_on_wire(links)
  for _, link in ipairs(links) do
    if
      link.field.required
      and link.rule.default == nil
      and (link.key or always_on_wire(link.flattened_links or {}))
    then
      return true
    end
  end
  return false
end

--- Puts a field on the wire object.
---@param plan moonsieve.MappingPlan
---@param link moonsieve.FieldMapping
---@param certain boolean whether the flattened objects around it are all required
function Planner:place(plan, link, certain)
  local field, rule = link.field, link.rule
  link.key = rule.key or table.concat(link.names, "_")
  if plan.by_key[link.key] then
    self:refuse(field.path, ("two fields would both be '%s'"):format(link.key))
  end
  local required = certain and rule.default == nil and (field.required or rule.required == true)
  local placed = { name = link.key, required = required, shape = link.plan.wire, path = field.path }
  plan.by_key[link.key], plan.wire.by_name[link.key] = link, placed
  plan.wire.fields[#plan.wire.fields + 1] = placed
  self.placed[#self.placed + 1] = { link = link, placed = placed, certain = certain }
end

---@param plan moonsieve.MappingPlan of the object on the wire
---@param node moonsieve.Shape that object, or one that is flattened into it
---@param around string[] the keys from the one to the other
---@param certain boolean
---@param context table
---@return moonsieve.FieldMapping[]
function Planner:links(plan, node, around, certain, context)
  local links = {}
  for index, field in ipairs(node.fields) do
    local rule = context ~= VERBATIM and self.rules[field.path] or NO_RULE
    local link = { field = field, rule = rule, names = { unpack(around) } }
    links[index], link.names[#around + 1] = link, field.name
    self.used[field.path] = self.used[field.path] or context ~= VERBATIM
    local problem = rule_problem(field, rule)
    if problem then
      self:refuse(field.path, problem)
    elseif rule.flatten then
      link.flattened_links = self:links(plan, field.shape, link.names, certain and field.required, context)
      if not field.required and not always_on_wire(link.flattened_links) then
        self:refuse(field.path, "flattened, an empty object and an absent one would look alike")
      end
    elseif not rule.drop then
      link.plan = self:plan(field.shape, context == VERBATIM and VERBATIM or rule.members or PLAIN)
      self:place(plan, link, certain)
    end
    if rule ~= NO_RULE then
      -- These are about the real keys. The decoded value is still held to them.
      plan.wire.minProperties, plan.wire.maxProperties, plan.wire.property_names = nil, nil, nil
    end
  end
  return links
end

---@param node moonsieve.Shape
---@param context table PLAIN, VERBATIM, or the aliases for the members of an enum here
---@return moonsieve.MappingPlan
function Planner:plan(node, context)
  self.plans[context] = self.plans[context] or {}
  if self.plans[context][node] then
    return self.plans[context][node]
  end
  if node.kind == "union" and not is_separable(node) or (node.kind == "object" and context ~= VERBATIM) then
    local narrowed = node.kind == "object" and PLAIN or VERBATIM
    if narrowed ~= context then
      return self:plan(node, narrowed)
    end
  end
  local wire = tables.merge(node, { id = node.id .. tostring(context) })
  local plan = { real = node, wire = wire, child_plans = {} }
  self.plans[context][node] = plan
  local function inner(child)
    plan.child_plans[child] = self:plan(child, context)
    return plan.child_plans[child].wire
  end
  if node.kind == "enum" then
    self:enum(plan, context)
  elseif node.kind == "array" then
    wire.prefix, wire.items = {}, inner(node.items)
    for index, item in ipairs(node.prefix) do
      wire.prefix[index] = inner(item)
    end
  elseif node.kind == "union" then
    wire.branches, plan.by_wire, self.unions[#self.unions + 1] = {}, {}, plan
    for index, branch in ipairs(node.branches) do
      wire.branches[index] = inner(branch)
      plan.by_wire[wire.branches[index]] = plan.child_plans[branch]
    end
  elseif node.kind == "object" and self.objects[wire.id] then
    plan.child_plans = nil
    self.repeats[#self.repeats + 1] = setmetatable(plan, { __index = self.objects[wire.id] })
  elseif node.kind == "object" then
    self.objects[wire.id] = plan
    wire.fields, wire.by_name, wire.pattern_properties, wire.additional, plan.by_key =
      {}, {}, {}, inner(node.additional), {}
    for index, entry in ipairs(node.pattern_properties) do
      wire.pattern_properties[index] = { pattern = entry.pattern, shape = inner(entry.shape) }
    end
    plan.links = self:links(plan, node, {}, true, context)
  end
  return plan
end

--- Finds a tagged union's tag on the wire, which must still tell its branches apart.
---@param plan moonsieve.MappingPlan
function Planner:retag(plan)
  local wire = plan.wire
  wire.tag, wire.by_tag = nil, {}
  for _, branch in ipairs(plan.real.branches) do
    for _, link in ipairs(plan.child_plans[branch].links) do
      if link.field.name == plan.real.tag then
        wire.tag = wire.tag or link.key
        if not link.key or link.key ~= wire.tag or link.rule.default ~= nil then
          return self:refuse(link.field.path, "a union's tag must stay required, under one key in every branch")
        end
        for _, value in ipairs(link.plan.wire.values) do
          if wire.by_tag[value] then
            self:refuse(link.field.path, ("two branches would both be %s"):format(json.encode(value)))
          end
          wire.by_tag[value] = plan.child_plans[branch].wire
        end
      end
    end
  end
end

function Planner:check_all_used()
  for _, path in ipairs(json.keys(self.rules)) do
    local members = self.rules[path].members or {}
    if not self.used[path] then
      self:refuse(path, "no field that can be mapped is here")
    end
    for _, member in ipairs(json.keys(members)) do
      if not (self.aliased[members] or {})[member] then
        self:refuse(path, ("'%s' is not a member of an enum here"):format(member))
      end
    end
  end
end

--- Returns the plan of `root` under `rules`. `encode` converts a default value to its wire form.
---@param root moonsieve.Shape
---@param rules table<string, moonsieve.MappingRule>
---@param encode fun(plan: moonsieve.MappingPlan, value: any): any
---@return moonsieve.MappingPlan? plan
---@return string|table<string, boolean> problem or the paths of the fields that rules can reach
function mapping_plan.build_plan(root, rules, encode)
  local planner = { rules = rules, plans = {}, used = {}, aliased = {}, unions = {}, placed = {} }
  planner.objects, planner.repeats = {}, {}
  setmetatable(planner, Planner) ---@cast planner moonsieve.MappingPlanner
  local plan = planner:plan(root, PLAIN)
  for _, later in ipairs(planner.repeats) do
    for _, part in ipairs(OBJECT_PARTS) do
      later.wire[part] = planner.objects[later.wire.id].wire[part]
    end
  end
  for _, union in ipairs(planner.unions) do
    if union.real.tag and not planner.problem then
      planner:retag(union)
    end
  end
  planner:check_all_used()
  if planner.problem then
    return nil, planner.problem
  end
  -- Shapes are shared between fields, and complete only now, so each field's own annotations go on a copy.
  for _, entry in ipairs(planner.placed) do
    local link, annotated = entry.link, tables.merge(entry.link.plan.wire)
    local default = link.rule.default
    if default == nil and not link.rule.required then
      default = link.field.shape.default
    end
    annotated.description, annotated.default = legend(link), nil
    -- A default that parsing filled in would make an absent flattened object present.
    if default ~= nil and entry.certain then
      annotated.default = encode(link.plan, default)
    end
    entry.placed.shape = annotated
  end
  return plan, planner.used
end

return mapping_plan
