--- Builds the mappings that give fields and enum members short keys, specified or generated.
local arguments = require("moonsieve.util.arguments")
local errors = require("moonsieve.util.errors")
local json = require("moonsieve.json")
local mappings = require("moonsieve.schema.mapping")
local shapes = require("moonsieve.schema.shape")

local short_keys = {}

-- Words that the readers take for something other than text.
local RESERVED = { "na", "nil", "no", "non", "none", "null", "nan", "inf", "yes", "etc", "true", "false" }

--- Gives each name that has none the shortest free alias: its first letter, its initials, or a longer start. No alias
--- is another name, even in another case, so a model that slips into real names is never misread.
---@param names string[]
---@param aliases table<string, string> those already given; it gets the others
---@param stays? fun(name: string): boolean
local function generate(names, aliases, stays)
  local taken = {}
  for _, list in ipairs({ RESERVED, names, aliases }) do
    for _, word in pairs(list) do
      taken[word:lower()] = true
    end
  end
  for _, name in ipairs(names) do
    local letters = name:gsub("[^A-Za-z]", ""):lower()
    local initials = name:gsub("(%l)(%u)", "%1 %2"):gsub("[^A-Za-z]*([A-Za-z])[A-Za-z]*", "%1"):match("^%a*"):lower()
    local candidates =
      { letters:sub(1, 1), initials:sub(1, 3), letters:sub(1, 2), letters:sub(1, 3), letters:sub(1, 4) }
    for _, candidate in ipairs((aliases[name] or stays and stays(name)) and {} or candidates) do
      if candidate ~= "" and #candidate < #name and not taken[candidate] then
        aliases[name], taken[candidate] = candidate, true
        break
      end
    end
  end
end

--- The enum that a field holds, alone or as the items of a list.
---@param node moonsieve.Shape
---@return moonsieve.Shape?
local function enum_of(node)
  local inner = node.kind == "array" and #node.prefix == 0 and node.items or node
  return inner.kind == "enum" and inner or nil
end

--- Fields of one name get one key everywhere, which keeps a union's tag the same in every branch.
---@param schema moonsieve.Schema
---@return string[] names
---@return table<string, moonsieve.ShapeField[]> fields by name
local function fields_by_name(schema)
  local reachable, names, fields = mappings.get_mappable_paths(schema), {}, {}
  shapes.walk(shapes.get_shape(schema), function(_, _, field)
    if field and reachable[field.path] then
      names[#names + 1] = not fields[field.name] and field.name or nil
      fields[field.name] = fields[field.name] or {}
      table.insert(fields[field.name], field)
    end
  end)
  return names, fields
end

--- The string members of the fields' enums, and the aliases that the schema gives them.
---@param fields moonsieve.ShapeField[]
---@return string[]
---@return table<string, string>
local function members_of(fields)
  local members, declared, seen = {}, {}, {}
  for _, field in ipairs(fields) do
    local enum = enum_of(field.shape)
    local aliases = field.shape.member_aliases or (enum and enum.member_aliases)
    for _, value in ipairs(enum and enum.values or {}) do
      if type(value) == "string" then
        members[#members + 1], seen[value] = not seen[value] and value or nil, true
        local alias = type(aliases) == "table" and aliases[value]
        declared[value] = type(alias) == "string" and alias or declared[value]
      end
    end
  end
  return members, declared
end

--- A plain word is one token already, and says more than a letter.
---@param member string
---@return boolean
local function is_plain_word(member)
  return #member <= 12 and not member:find("[^a-z]", 2)
end

---@param names string[]
---@param fields table<string, moonsieve.ShapeField[]>
---@return table<string, string> keys
---@return table<string, table<string, string>> members
local function generated(names, fields)
  local keys, members = {}, {}
  for _, name in ipairs(names) do
    for _, field in ipairs(fields[name]) do
      keys[name] = keys[name] or (type(field.shape.alias) == "string" and field.shape.alias or nil)
    end
    local all, declared = members_of(fields[name])
    generate(all, declared, is_plain_word)
    members[name] = declared
  end
  generate(names, keys)
  return keys, members
end

---@param given table
---@param fields table<string, moonsieve.ShapeField[]>
---@return table<string, string>? keys
---@return table<string, table<string, string>>|string members or what is wrong
local function chosen(given, fields)
  local keys, members = {}, {}
  for name, entry in pairs(given) do
    if not fields[name] then
      local meant = arguments.find_closest_name(tostring(name), fields)
      return nil, ("no field is named '%s'%s"):format(name, meant and ("; did you mean '%s'?"):format(meant) or "")
    end
    keys[name], members[name] = entry, {}
    if type(entry) == "table" then
      keys[name] = entry[1]
      for _, member in ipairs((members_of(fields[name]))) do
        members[name][member] = entry[member]
      end
      for member in pairs(entry) do
        if member ~= 1 and members[name][member] == nil then
          return nil, ("field '%s' has no member '%s'"):format(name, member)
        end
      end
    end
  end
  return keys, members
end

--- Returns the rules of the mapping that `new` creates.
---@param schema moonsieve.Schema
---@param aliases true|table|nil
---@return table?
---@return moonsieve.Error?
function short_keys.build_mapping_data(schema, aliases)
  local names, fields = fields_by_name(schema)
  local keys, members
  if type(aliases) == "table" then
    keys, members = chosen(aliases, fields)
  else
    keys, members = generated(names, fields)
  end
  if not keys then
    return nil, errors.new("schema", "short keys: " .. tostring(members))
  end
  local rules = json.object({}, {})
  for _, name in ipairs(names) do
    for _, field in ipairs(fields[name]) do
      local own = json.object({}, {})
      for _, member in ipairs((members_of({ field }))) do
        local alias = members[name] and members[name][member]
        if alias then
          json.set(own, member, alias)
        end
      end
      if keys[name] or next(own) then
        json.set(rules, field.path, { key = keys[name], members = next(own) and own or nil })
      end
    end
  end
  return json.object({ version = mappings.VERSION, fields = rules }, { "version", "fields" })
end

--- Implements `schema:short_keys`. If `aliases` is a table, such as `{ name = "n", category = { "c", billing = "b" }
--- }`, only those aliases are used. Otherwise they are the schema's `x-alias` and `x-member-aliases`, and generated
--- ones for the rest.
---@param schema moonsieve.Schema
---@param aliases true|table|nil
---@return moonsieve.Mapping?
---@return moonsieve.Error?
function short_keys.new(schema, aliases)
  arguments.check_type("schema:short_keys: the aliases", aliases, "table|boolean|nil")
  local data, err = shapes.call_protected(short_keys.build_mapping_data, schema, aliases)
  if not data then
    return nil, err
  end
  return mappings.new(schema, data)
end

return short_keys
