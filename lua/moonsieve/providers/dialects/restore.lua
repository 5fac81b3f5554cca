--- Maps a reply in a provider's dialect back to the original schema: removes the wrapper, and the nulls that represent
--- absent properties. The parser extracts and repairs the answer afterwards.
local json = require("moonsieve.json")
local wire_values = require("moonsieve.protocols.wire_values")

local dialect_restore = {}

local WRAPPER_START = '^%s*{%s*"([%l_]+)"%s*:%s*()'

--- Adds the alternatives of a rewritten schema to `found`, through references and unions.
---@param translation moonsieve.SchemaTranslation
---@param node table
---@param found table a list and a set at once
local function add_alternatives(translation, node, found)
  if found[node] then
    return
  end
  found[node] = true
  for _, choice in ipairs(node.anyOf or { translation.definitions[node["$ref"]] }) do
    add_alternatives(translation, choice, found)
  end
  found[#found + 1] = not node.anyOf and not node["$ref"] and node or nil
end

---@param choices any a list, one choice, or nil for no limit
---@param value any
---@return boolean
local function is_among(choices, value)
  for _, choice in ipairs(type(choices) == "table" and choices or { choices }) do
    if json.equal(choice, value) then
      return true
    end
  end
  return choices == nil
end

--- Whether the type and the members of a rewritten schema leave room for this value.
---@param translation moonsieve.SchemaTranslation
---@param node table
---@param value any
---@return boolean
local function may_be(translation, node, value)
  local name, alternatives = json.type(value), {}
  add_alternatives(translation, node, alternatives)
  for _, one in ipairs(alternatives) do
    local has_type = is_among(one.type, name) or (name == "number" and is_among(one.type, "integer"))
    if has_type and is_among(one.enum, value) and is_among(one.const, value) then
      return true
    end
  end
  return false
end

--- The schemas among `nodes` that an object can be an instance of: by its keys and, among several, their values.
---@param translation moonsieve.SchemaTranslation
---@param nodes table[]
---@param object table
---@return table[]
local function matching_objects(translation, nodes, object)
  local found = {}
  for _, node in ipairs(nodes) do
    local matches = node.properties ~= nil
    for name, member in pairs(object) do
      local property = matches and node.properties[name]
      matches = property and (not nodes[2] or may_be(translation, property, member))
    end
    found[#found + 1] = matches and node or nil
  end
  return found
end

--- Removes nulls from `value`, which is an instance of one of `nodes`. One goes only if it means "absent" in each.
---@param translation moonsieve.SchemaTranslation
---@param value table
---@param nodes table[]
local function drop_nulls(translation, value, nodes)
  local is_array = json.is_array(value)
  nodes = is_array and nodes or matching_objects(translation, nodes, value)
  for key, member in pairs(nodes[1] and value or {}) do
    local is_absent, inner = member == json.null and not is_array, type(member) == "table" and {}
    for _, node in ipairs(nodes) do
      is_absent = is_absent and (translation.added_nulls[node] or {})[key]
      local below = inner and (is_array and node.items or not is_array and node.properties[key])
      if below then
        add_alternatives(translation, below, inner --[[@as table]])
      end
    end
    if is_absent then
      value[key] = nil
    elseif inner then
      drop_nulls(translation, member, inner)
    end
  end
end

---@param translation moonsieve.SchemaTranslation
---@param roots table[]
---@param text string
---@return string? restored nil unless the text is one JSON object or array
local function restore_document(translation, roots, text)
  local value = wire_values.decode_verbatim(text)
  if type(value) ~= "table" then
    return nil
  end
  local key = next(value)
  if translation.is_wrapped and key == translation.wrapper_key and next(value, key) == nil then
    value = value[key]
  end
  if translation.adds_nulls and type(value) == "table" then
    drop_nulls(translation, value, roots)
  end
  return (json.encode(value))
end

--- The position of the bracket that closes the one at `at`. What lies between them need not be JSON.
---@param text string
---@param at integer?
---@return integer?
local function closing_bracket(text, at)
  local depth, is_quoted = 0, false
  while at do
    local byte = text:sub(at, at)
    if byte == '"' then
      is_quoted = not is_quoted
    elseif byte ~= "\\" then
      depth = depth + ((byte == "{" or byte == "[") and 1 or -1)
    end
    if depth == 0 then
      return at
    end
    at = text:find(is_quoted and '["\\]' or '[]["{}]', at + (byte == "\\" and 2 or 1))
  end
end

--- Restores each outermost object among prose, and leaves it to the parser to choose the answer.
---@param translation moonsieve.SchemaTranslation
---@param roots table[]
---@param text string
---@return string
local function restore_in_prose(translation, roots, text)
  local out, at = {}, 1
  while true do
    local first = text:find("[{[]", at)
    local last = closing_bracket(text, first)
    if not first or not last or text:sub(at, first):find("[\"']%s*:%s*.$") then
      break
    end
    local part = text:sub(first, last)
    local restored = restore_document(translation, roots, part)
    out[#out + 1], at = text:sub(at, first - 1), last + 1
    out[#out + 1] = part:find("^{") and restored or part
    if not restored and part:find(":") then
      -- Where damaged JSON ends is unsure, so only the wrapper's start comes off, and nothing after it is touched.
      local inside = translation.is_wrapped
        and part:match("^{%s*[\"']?" .. translation.wrapper_key .. "[\"']?%s*:%s*(.*)")
      out[#out] = inside or part
      break
    end
  end
  return table.concat(out) .. text:sub(at)
end

--- Returns the reply `text` in terms of the schema that `translation` was made from.
---@param translation moonsieve.SchemaTranslation
---@param text string
---@return string
function dialect_restore.restore_reply(translation, text)
  if not translation.is_wrapped and not (translation.adds_nulls and text:find("null", 1, true)) then
    return text
  end
  -- Another label, such as "example" or "thinking", is the parser's to judge.
  local label, fenced = text:match("^%s*```(%a*)%f[%A](.*)```%s*$")
  local document, roots = (label == "" or label == "json") and fenced or text, {}
  add_alternatives(translation, translation.root, roots)
  local restored = restore_document(translation, roots, document)
  if restored or (document:find("^%s*[{[]") and json.decode(document)) then
    -- JSON that repeats a key with another value is the parser's to refuse.
    return restored or text
  end
  -- A wrapper that is left on could pass for an object that allows unknown keys.
  for _, root in ipairs(document:find("^%s*[\"']") and {} or roots) do
    if is_among(root.type, "object") then
      return restore_in_prose(translation, roots, text)
    end
  end
  return text
end

--- Returns a filter that removes the wrapper from a stream's deltas. It withholds text that may still be the wrapper's
--- start or end.
---@param wrapper string its key
---@return fun(delta: string): string
function dialect_restore.create_unwrapper(wrapper)
  local held, state = {}, "starting"
  return function(delta)
    held[#held + 1] = delta
    if state == "inside" and held[2] and not delta:find("%S") then
      return ""
    end
    local text = table.concat(held)
    held = {}
    if state == "starting" then
      local squeezed, key, start = text:gsub("%s+", ""), text:match(WRAPPER_START)
      if key == wrapper and start <= #text then
        text, state = text:sub(start), "inside"
      elseif #text < 100 and ('{"' .. wrapper .. '":'):sub(1, #squeezed) == squeezed then
        text, held = "", { text }
      else
        state = "absent"
      end
    end
    local brace = state == "inside" and text:find("}%s*$")
    if brace then
      text, held = text:sub(1, brace - 1), { text:sub(brace) }
    end
    return text
  end
end

return dialect_restore
