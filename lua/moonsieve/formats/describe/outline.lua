--- Describes a shape as an indented outline in plain words. It resembles no format, because a small model copies
--- whatever in its instructions looks like an answer, such as `"low"|"high"` between braces.
local flat_layout = require("moonsieve.formats.flat_layout")
local phrases = require("moonsieve.formats.describe.phrases")
local shapes = require("moonsieve.schema.shape")

local outlines = {}

---@class moonsieve.Outline
---@field names table<string, string>
local Outline = {}
Outline.__index = Outline

--- A line and the lines under it.
---@alias moonsieve.OutlineEntry { text: string, under: moonsieve.OutlineEntry[]? }

---@param label string
---@param node moonsieve.Shape
---@return moonsieve.OutlineEntry
function Outline:entry(label, node)
  local text, under = self:type(node)
  return { text = label .. text, under = under }
end

---@param node moonsieve.Shape
---@return moonsieve.OutlineEntry[]
function Outline:keys(node)
  local entries = {}
  for index, field in ipairs(node.fields) do
    entries[index] =
      self:entry(flat_layout.format_key(field.name) .. (field.required and ": " or ": optional "), field.shape)
  end
  for _, keyed in ipairs(node.pattern_properties) do
    entries[#entries + 1] =
      self:entry(("(any key like %s): "):format(phrases.format_pattern(keyed.pattern)), keyed.shape)
  end
  if node.additional.kind ~= "never" and (node.additional.kind ~= "any" or #entries == 0) then
    local key = node.property_names and phrases.format_cell_type(node.property_names) or "string"
    entries[#entries + 1] =
      self:entry(key == "string" and "(any key): " or ("(any key: %s): "):format(key), node.additional)
  end
  return entries
end

---@param nodes moonsieve.Shape[]
---@return moonsieve.OutlineEntry[]
function Outline:bullets(nodes)
  local entries = {}
  for index, node in ipairs(nodes) do
    entries[index] = self:entry("- ", node)
  end
  return entries
end

--- A node spelt out, even if it has a name. `aside` goes where it cannot be taken for part of an inner type.
---@param node moonsieve.Shape
---@param aside string
---@return string text
---@return moonsieve.OutlineEntry[]? under
function Outline:body(node, aside)
  if node.kind == "union" then
    return "one of" .. aside .. ":", self:bullets(node.branches)
  elseif node.kind == "object" then
    local entries = self:keys(node)
    return #entries > 0 and "object" .. aside .. " with keys:" or "{}" .. aside, entries
  elseif #node.prefix > 0 then
    local entries = self:bullets(node.prefix)
    entries[#entries + 1] = phrases.allows_extra_items(node) and self:entry("- then any number of ", node.items) or nil
    return "list" .. aside .. " of, in order:", entries
  end
  local text, under = self:type(node.items)
  return "list" .. aside .. " of " .. text, under
end

---@param node moonsieve.Shape
---@param defining boolean? spell it out, without what belongs to one use of it
---@return string text
---@return moonsieve.OutlineEntry[]? under
function Outline:type(node, defining)
  local name = not defining and self.names[node.id]
  local remark = not defining and phrases.format_description(node, name ~= nil) or nil
  if name then
    return name
      .. (node.nullable and " or null" or "")
      .. phrases.format_notes({ phrases.format_default(node), remark })
  elseif
    node.kind == "any"
    or node.kind == "enum"
    or (flat_layout.is_cell(node) and not self.names[(node.items or node).id])
  then
    return phrases.format_cell_type(node, defining) .. phrases.format_notes({ remark })
  end
  local notes = phrases.format_constraints(node)
  notes[#notes + 1] = not defining and node.nullable and "or null" or nil
  notes[#notes + 1] = not defining and phrases.format_default(node) or nil
  notes[#notes + 1] = remark
  return self:body(node, phrases.format_notes(notes))
end

---@param entry moonsieve.OutlineEntry
---@param indent string
---@param inner string the indentation of the lines under it
---@param lines string[]
local function write(entry, indent, inner, lines)
  lines[#lines + 1] = indent .. entry.text
  for _, each in ipairs(entry.under or {}) do
    write(each, inner, inner .. "  ", lines)
  end
end

--- Returns the outline of `root` as the end of a sentence that starts with `opening`, followed by the types that it
--- names.
---@param root moonsieve.Shape
---@param opening string
---@return string
function outlines.render_outline(root, opening)
  local names, named = shapes.assign_definition_names(root)
  local outline, lines = setmetatable({ names = names }, Outline), {}
  local first = outline:entry("", root)
  first.text = first.text:find("^object.* with keys:$") and opening .. first.text:sub(7)
    or opening .. ": " .. first.text
  write(first, "", "", lines)
  for _, node in ipairs(named) do
    local text, under = outline:type(node, true)
    write({ text = names[node.id] .. " = " .. text, under = under }, "", "  ", lines)
  end
  return table.concat(lines, "\n")
end

return outlines
