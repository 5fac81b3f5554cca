--- Tries to prove that every value of an old shape matches a new one, and lists the changes that prevent it. The old
--- shape may be wider than its schema, which is conservative; keywords that the new one omits must be shown to be
--- unchanged.
local any_shapes = require("moonsieve.schema.shape.any")
local constraints = require("moonsieve.diff.constraints")
local json = require("moonsieve.json")
local json_pointer = require("moonsieve.util.json_pointer")
local keywords = require("moonsieve.schema.keywords")
local scalars = require("moonsieve.schema.shape.scalars")
local shapes = require("moonsieve.schema.shape")
local type_cases = require("moonsieve.diff.type_cases")

local subset = {}

local MAX_STEPS, MAX_CHANGES = 2000000, 100

-- Left-out keywords that mean the same wherever they stand, each with the keywords that are read together with it.
local SELF_CONTAINED = {
  ["not"] = { "not" },
  ["if"] = { "if", "then", "else" },
  contains = { "contains", "minContains", "maxContains" },
  dependentRequired = { "dependentRequired" },
  dependentSchemas = { "dependentSchemas" },
}
local IN_CLOSEST = " in the closest alternative"
local PLURALS = { null = "null", object = "objects", array = "lists" }

---@class moonsieve.BreakingChange
---@field path string in the value; "*" is any item or any undeclared key
---@field keyword? string the bound, pattern or format that changed
---@field message string
---@field certain boolean false when it cannot be told whether any value is affected
---@field example? any a value that was valid and no longer is

---@class moonsieve.SubsetProver
---@field same fun(old: any, new: any): boolean
---@field formats { are_asserted: boolean, are_equivalent: boolean, option: any }
---@field old_objects table<string, moonsieve.Shape>
---@field new_objects table<string, moonsieve.Shape>
---@field results table<table, table<table, moonsieve.BreakingChange[]>>
---@field trail { [1]: table, [2]: table }[] the pairs whose results may rest on a pair still being compared
---@field steps integer
local Prover = {}
Prover.__index = Prover

---@param changes moonsieve.BreakingChange[]
---@param message string
---@param certain boolean
---@param path string?
local function add(changes, message, certain, path)
  changes[#changes + 1] = { path = path or "", message = message, certain = certain }
end

---@param changes moonsieve.BreakingChange[]
---@param inner moonsieve.BreakingChange[]
---@param path string
---@param certain boolean
local function add_all(changes, inner, path, certain)
  for index = 1, math.min(#inner, MAX_CHANGES - #changes) do
    local change = inner[index]
    local moved = { path = path .. change.path, keyword = change.keyword, message = change.message }
    moved.certain = certain and change.certain
    changes[#changes + 1] = moved
  end
end

---@param site moonsieve.Subschema
---@param group string[]
---@return table
local function excerpt(site, group)
  local schema = {}
  for _, keyword in ipairs(group) do
    schema[keyword] = site.schema[keyword]
  end
  return schema
end

--- Whether the old case has each use of a left-out keyword that the new case has.
---@param old moonsieve.Shape
---@param new moonsieve.Shape
---@param keyword string
---@return boolean
function Prover:promises(old, new, keyword)
  local group = SELF_CONTAINED[keyword]
  for _, site in ipairs(group and new.subschemas or {}) do
    local found = site.schema[keyword] == nil
    for _, other in ipairs(old.subschemas or {}) do
      found = found or self.same(excerpt(other, group), excerpt(site, group))
    end
    if not found then
      return false
    end
  end
  return group ~= nil
end

---@param old moonsieve.Shape
---@param new moonsieve.Shape
---@param family string?
---@param changes moonsieve.BreakingChange[]
function Prover:left_out(old, new, family, changes)
  for _, keyword in ipairs(json.keys(new.omitted_keywords or {})) do
    local subject = keywords.CONSTRAINED_TYPE[keyword] or "any"
    if (subject == "any" or subject == family) and not self:promises(old, new, keyword) then
      add(changes, ("it is subject to '%s' at %s"):format(keyword, new.omitted_keywords[keyword]), false)
    end
  end
end

---@param old moonsieve.Shape
---@param new moonsieve.Shape
---@param changes moonsieve.BreakingChange[]
function Prover:array(old, new, changes)
  local fixed = math.max(#old.prefix, #new.prefix)
  for index = 1, math.min(fixed + 1, old.maxItems or math.huge) do
    local inner = self:compare(old.prefix[index] or old.items, new.prefix[index] or new.items)
    add_all(changes, inner, index > fixed and "/*" or "/" .. index - 1, true)
  end
end

--- Every shape that the new object holds a key to.
---@param node moonsieve.Shape
---@param name string
---@return moonsieve.Shape[]
local function demands(node, name)
  local found = { node.by_name[name] and node.by_name[name].shape }
  for _, entry in ipairs(found[1] and {} or node.pattern_properties) do
    found[#found + 1] = shapes.matches_pattern(entry.pattern, name) and entry.shape or nil
  end
  return found[1] and found or { node.additional }
end

---@param old moonsieve.Shape
---@param new moonsieve.Shape
---@param changes moonsieve.BreakingChange[]
function Prover:declared_keys(old, new, changes)
  for _, field in ipairs(old.fields) do
    local path = json_pointer.append_key("", field.name)
    for _, demand in ipairs(demands(new, field.name)) do
      if demand.kind == "never" then
        add(changes, "the field is no longer allowed", true, path)
      else
        add_all(changes, self:compare(field.shape, demand), path, true)
      end
    end
    if new.property_names and #self:compare(shapes.create_constant(field.name), new.property_names) > 0 then
      add(changes, "the name does not meet propertyNames", not old.property_names, path)
    end
  end
  for _, field in ipairs(new.fields) do
    local before, path = old.by_name[field.name], json_pointer.append_key("", field.name)
    local undeclared = not before and shapes.get_undeclared_shape(old, field.name)
    if field.required and not (before and before.required) then
      add(changes, before and "the field is now required" or "a new field is required", true, path)
    elseif undeclared and #self:compare(undeclared, field.shape) > 0 then
      add(changes, "the field is new, but the old object let this key hold other values", not old.property_names, path)
    end
  end
end

---@param old moonsieve.Shape
---@param new moonsieve.Shape
---@param changes moonsieve.BreakingChange[]
function Prover:undeclared_keys(old, new, changes)
  local kinds, before, after = { old.additional }, {}, {}
  for _, entry in ipairs(old.pattern_properties) do
    kinds[#kinds + 1], before[entry.pattern] = entry.shape, entry.shape
  end
  for _, entry in ipairs(new.pattern_properties) do
    after[entry.pattern] = true
    for _, kind in ipairs(before[entry.pattern] and { before[entry.pattern] } or kinds) do
      add_all(changes, self:compare(kind, entry.shape), "/*", before[entry.pattern] ~= nil)
    end
  end
  for index, kind in ipairs(kinds) do
    if index == 1 or not after[old.pattern_properties[index - 1].pattern] then
      local inner = self:compare(kind, new.additional)
      local closed = #inner > 0 and new.additional.kind == "never"
      inner = closed and { { path = "", message = "undeclared keys are no longer allowed", certain = true } } or inner
      add_all(changes, inner, "/*", true)
    end
  end
  if new.property_names and (#old.pattern_properties > 0 or old.additional.kind ~= "never") then
    for _, change in ipairs(self:compare(old.property_names or any_shapes.STRING, new.property_names)) do
      add(changes, "its keys: " .. change.message, change.certain and #old.pattern_properties == 0)
    end
  end
end

--- What keeps an old case out of a new case of the same type.
---@param old moonsieve.Shape
---@param new moonsieve.Shape
---@return moonsieve.BreakingChange[]
function Prover:case(old, new)
  local changes, family = {}, scalars.get_json_type(old.kind)
  self.steps = self.steps + 1
  self:left_out(old, new, family, changes)
  constraints.COMPARE_BY_TYPE[family](old, new, function(keyword, message, certain)
    changes[#changes + 1] = { path = "", keyword = keyword, message = message, certain = certain }
  end, self.formats)
  if family == "array" then
    self:array(old, new, changes)
  elseif family == "object" then
    self:declared_keys(old, new, changes)
    self:undeclared_keys(old, new, changes)
  end
  return changes
end

--- Takes the values that a new case accepts out of `pending`, which holds them by identity.
---@param old moonsieve.Shape
---@param pending table<string, any>
---@param new moonsieve.Shape
---@return moonsieve.BreakingChange? unsure what kept a value pending without showing that it is invalid
function Prover:strike(old, pending, new)
  local accepted, unsure = type_cases.enumerate_values(new), nil
  if not accepted then
    local same_type = json.array({})
    for _, value in pairs(pending) do
      same_type[#same_type + 1] = json.type(value) == scalars.get_json_type(new.kind) and value or nil
    end
    local sites = table.move(new.subschemas or {}, 1, #(new.subschemas or {}), 2, { { schema = { enum = same_type } } })
    accepted = #same_type > 0 and scalars.get_enum_values(sites, self.formats.option) or {}
  end
  for _, value in ipairs(accepted) do
    local identity, obstacles = scalars.compute_value_key(value), {}
    if pending[identity] ~= nil then
      if new.kind == "object" or new.kind == "array" then
        obstacles =
          self:case(setmetatable({ subschemas = old.subschemas }, { __index = shapes.create_constant(value) }), new)
      else
        self:left_out(old, new, json.type(value), obstacles)
      end
      unsure = unsure or (obstacles[1] and not obstacles[1].certain and obstacles[1] or nil)
      if #obstacles == 0 then
        pending[identity] = nil
      end
    end
  end
  return unsure
end

---@param old moonsieve.Shape
---@param values any[]
---@param new moonsieve.Shape
---@return moonsieve.BreakingChange[]
function Prover:each_value(old, values, new)
  local pending, lost, changes, unsure = {}, {}, {}, nil
  for _, value in ipairs(values) do
    pending[scalars.compute_value_key(value)] = value
  end
  for _, case in ipairs(type_cases.find_candidate_cases(new, values)) do
    unsure = next(pending) and self:strike(old, pending, case) or unsure
  end
  for _, value in ipairs(values) do
    lost[#lost + 1] = pending[scalars.compute_value_key(value)] ~= nil and json.encode(value) or nil
  end
  if #lost > 0 and unsure then
    changes[1] = unsure
  elseif #lost > 0 then
    local listed = table.concat(lost, ", ", 1, math.min(#lost, 10)) .. (#lost > 10 and ", ..." or "")
    add(changes, listed .. (#lost > 1 and " are" or " is") .. " no longer allowed", true)
  end
  return changes
end

--- The new cases worth trying for an old one: the one with its tag, or else those of its type. One that is written in
--- the same place comes first, as the likeliest to be meant.
---@param old moonsieve.Shape
---@param new moonsieve.Shape
---@return moonsieve.Shape[]
---@return string? missing the tag's value that no branch has any more
local function candidates(old, new)
  local tag = new.tag and old.kind == "object" and old.by_name[new.tag]
  if tag and tag.required and tag.shape.kind == "enum" and #tag.shape.values == 1 then
    local branch = new.by_tag[tag.shape.values[1]]
    return { branch }, not branch and json.encode(tag.shape.values[1]) or nil
  end
  local found = {}
  for _, case in ipairs(type_cases.get_cases(new)) do
    found[#found + 1] = scalars.get_json_type(case.kind) == scalars.get_json_type(old.kind) and case or nil
    if case.id == old.id and found[#found] == case then
      found[1], found[#found] = case, found[1]
    end
  end
  return found
end

---@param old moonsieve.Shape a case
---@param new moonsieve.Shape
---@return moonsieve.BreakingChange[]
function Prover:place(old, new)
  if type_cases.enumerate_values(old) then
    return self:each_value(old, type_cases.enumerate_values(old) --[[@as table]], new)
  end
  local tried, missing = candidates(old, new)
  local best
  for _, case in ipairs(tried) do
    local changes = self:case(old, case)
    if #changes == 0 then
      return changes
    end
    best = best and (#best <= #changes or tried[1].id == old.id) and best or changes
  end
  local changes, integers = {}, #tried ~= 1 and type_cases.enumerate_integers(old)
  if integers then
    return self:each_value(old, integers, new)
  elseif missing then
    add(changes, missing .. " is no longer allowed", true, json_pointer.append_key("", new.tag))
  elseif not best then
    local plural = PLURALS[old.kind] or old.kind .. "s"
    add(
      changes,
      new.kind == "enum" and plural .. " must now be members of an enum" or plural .. " are no longer allowed",
      true
    )
  end
  -- Several new cases may between them cover what no one of them does.
  add_all(changes, best or {}, "", #tried == 1)
  for _, change in ipairs(#tried > 1 and changes or {}) do
    change.message = change.message:gsub(IN_CLOSEST .. "$", "") .. IN_CLOSEST
  end
  return changes
end

---@param old moonsieve.Shape
---@param new moonsieve.Shape
---@return boolean
function Prover:unchanged(old, new)
  local same = old.source_subschemas and new.source_subschemas and #old.source_subschemas == #new.source_subschemas
  for index, site in ipairs(same and new.source_subschemas or {}) do
    same = same and self.same(old.source_subschemas[index].schema, site.schema)
  end
  return same or (new.kind == "any" and not new.omitted_keywords)
end

--- One node to stand for all the uses of a defined object, so that it is compared once.
---@param node moonsieve.Shape
---@param known table<string, moonsieve.Shape> of its schema
---@return moonsieve.Shape
local function first_use(node, known)
  if node.kind ~= "object" or node.omitted_keywords or not node.source_subschemas then
    return node
  end
  local key = (node.nullable and "?" or "") .. node.id
  known[key] = known[key] or node
  return known[key]
end

---@param old moonsieve.Shape
---@param new moonsieve.Shape
---@return moonsieve.BreakingChange[]
function Prover:compare(old, new)
  old, new = first_use(old, self.old_objects), first_use(new, self.new_objects)
  self.results[old] = self.results[old] or {}
  if self.results[old][new] or self:unchanged(old, new) then
    return self.results[old][new] or {}
  end
  local changes, mark = {}, #self.trail
  self.steps = self.steps + 1
  if self.steps > MAX_STEPS then
    add(changes, "the schemas are too intricate to compare", false)
    return changes
  end
  -- A pair met again inside itself is assumed to hold.
  self.results[old][new], self.trail[mark + 1] = {}, { old, new }
  for _, case in ipairs(type_cases.get_cases(old)) do
    add_all(changes, #changes < MAX_CHANGES and self:place(case, new) or {}, "", not case.omitted_keywords)
  end
  for _, keyword in ipairs(old.kind ~= "never" and #changes == 0 and { "oneOf", "allOf" } or {}) do
    if new.omitted_keywords and new.omitted_keywords[keyword] then
      add(changes, ("branches of '%s' at %s may overlap"):format(keyword, new.omitted_keywords[keyword]), false)
    end
  end
  if #changes > 0 then
    for index = #self.trail, mark + 1, -1 do
      local pair = table.remove(self.trail, index)
      self.results[pair[1]][pair[2]] = nil
    end
    self.results[old][new] = changes
  end
  return changes
end

--- Returns the changes that prevent the proof that `old` is a subset of `new`.
---@param old moonsieve.Schema
---@param new moonsieve.Schema
---@return moonsieve.BreakingChange[]
function subset.find_breaking_changes(old, new)
  local option = new.options.formats
  local agree = old.options.formats == option or (old.options.formats == true and option == nil)
  local prover = setmetatable({
    same = require("moonsieve.diff.equivalence").create_comparator(old:bundle(), new:bundle(), agree),
    formats = { are_asserted = option ~= false, are_equivalent = agree, option = option },
    old_objects = {},
    new_objects = {},
    results = {},
    trail = {},
    steps = 0,
  }, Prover)
  return prover:compare(shapes.get_shape(old), shapes.get_shape(new))
end

return subset
