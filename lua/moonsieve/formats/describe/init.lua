--- Generates the prompt's instructions for each built-in format. Those of the compact formats are templates to fill in,
--- since small models copy a layout more reliably than they follow rules about it.
local flat_layout = require("moonsieve.formats.flat_layout")
local outlines = require("moonsieve.formats.describe.outline")
local phrases = require("moonsieve.formats.describe.phrases")
local shapes = require("moonsieve.schema.shape")

local descriptions = {}

---@param node moonsieve.Shape
---@param label string such as "optional "
---@return string
local function placeholder(node, label)
  return "<"
    .. label
    .. phrases.format_cell_type(node)
    .. phrases.format_notes({ phrases.format_description(node) })
    .. ">"
end

-- A template spells a repeated record out each time, which an outline does not.
local MAX_TEMPLATE_FIELDS = 200

--- Whether a template can show a shape: each object has fixed fields, and only scalars have alternatives.
---@param root moonsieve.Shape
---@return boolean
local function is_fixed(root)
  local room = MAX_TEMPLATE_FIELDS
  local function fits(node)
    local record = node.kind == "array" and #node.prefix == 0 and node.items or node
    room = room - 1
    if flat_layout.is_cell(node) then
      return room >= 0
    end
    local fixed = record.kind == "object" and #record.fields > 0 and not shapes.is_map(record)
    fixed = fixed and not (node.nullable or record.nullable or record.recursive)
    for _, field in ipairs(fixed and record.fields or {}) do
      fixed = fixed and fits(field.shape)
    end
    return fixed
  end
  return fits(root)
end

---@param root moonsieve.Shape
---@param instruction string
---@param template string
---@return string
local function fill_in(root, instruction, template)
  return instruction .. phrases.format_notes({ phrases.format_description(root) }) .. ":\n" .. template
end

--- Returns the instructions for answering `root` in JSON.
---@param root moonsieve.Shape
---@return string
function descriptions.describe_json(root)
  -- A bare word would be prose.
  return outlines.render_outline(
    root.kind == "enum" and setmetatable({ quoted = true }, { __index = root }) or root,
    "Reply in JSON"
  )
end

--- Returns the instructions for answering `root` in pairs.
---@param root moonsieve.Shape
---@return string
function descriptions.describe_pairs(root)
  local columns = is_fixed(root) and flat_layout.get_columns(root)
  if not columns then
    return outlines.render_outline(root, 'Reply in "key: value" lines (lists as a,b; nested keys as outer.inner)')
  end
  local lines = {}
  for index, column in ipairs(columns) do
    lines[index] = column.key .. ": " .. placeholder(column.shape, column.required and "" or "optional ")
  end
  return fill_in(root, "Reply with these lines, filled in", table.concat(lines, "\n"))
end

--- Returns the instructions for answering `root` in rows.
---@param root moonsieve.Shape
---@return string
function descriptions.describe_rows(root)
  local record, list = flat_layout.get_row_shape(root)
  local cells = {}
  for index, column in ipairs(assert(flat_layout.get_columns(record))) do
    cells[index] = placeholder(column.shape, column.key .. (column.required and ": " or ": null or "))
  end
  if not list then
    return fill_in(root, "Reply with this line, filled in", table.concat(cells, "|"))
  end
  local notes = phrases.format_constraints(list)
  notes[#notes + 1] = (list.minItems or 0) == 0 and "[] if none" or nil
  notes[#notes + 1] = list ~= root and phrases.format_description(list) or nil
  notes[#notes + 1] = phrases.format_description(record)
  local subject = list ~= root and " of " .. flat_layout.format_key(root.fields[1].name) or " item"
  return fill_in(
    root,
    "Reply with such a line for each" .. subject .. phrases.format_notes(notes),
    table.concat(cells, "|")
  )
end

---@param lines string[]
---@param head string the key and its indentation; empty at the root
---@param node moonsieve.Shape
---@param indent string of the lines inside
---@param optional boolean
local function toon_lines(lines, head, node, indent, optional)
  if flat_layout.is_cell(node) then
    lines[#lines + 1] = head
      .. (node.kind == "array" and "[]: " or ": ")
      .. placeholder(node, optional and "optional " or "")
    return
  end
  local notes = phrases.format_constraints(node)
  notes[#notes + 1] = optional and "optional" or nil
  notes[#notes + 1] = head ~= "" and phrases.format_description(node) or nil
  notes[#notes + 1] = node.items and phrases.format_description(node.items)
  local aside = #notes > 0 and " <" .. table.concat(notes, "; ") .. ">" or ""
  local record, inner = node.items or node, indent
  if node.kind == "array" and flat_layout.is_toon_table(node) then
    local keys, cells = {}, {}
    for index, field in ipairs(record.fields) do
      keys[index], cells[index] =
        flat_layout.format_key(field.name), placeholder(field.shape, field.required and "" or "null or ")
    end
    lines[#lines + 1] = ("%s[]{%s}:%s"):format(head, table.concat(keys, ","), aside)
    lines[#lines + 1] = indent .. table.concat(cells, ",")
    return
  elseif node.kind == "array" then
    lines[#lines + 1], inner = head .. "[]:" .. aside, indent .. "  "
  elseif head ~= "" then
    lines[#lines + 1] = head .. ":" .. aside
  end
  for index, field in ipairs(record.fields) do
    local lead = node.kind == "array" and index == 1 and indent .. "- " or inner
    toon_lines(lines, lead .. flat_layout.format_key(field.name), field.shape, inner .. "  ", not field.required)
  end
end

local TOON_RULES = 'Reply in TOON ("key: value" lines, nested by two spaces; "key[]: a,b" for a list of scalars; '
  .. '"key[]:" and indented "- " items for other lists)'

--- Returns the instructions for answering `root` in TOON. Arrays are shown without a length, because a model that must
--- count ahead often miscounts.
---@param root moonsieve.Shape
---@return string
function descriptions.describe_toon(root)
  if shapes.is_scalar(root) then
    return descriptions.describe_json(root)
  elseif root.kind == "union" or not is_fixed(root) then
    return outlines.render_outline(root, TOON_RULES)
  end
  local lines = {}
  toon_lines(lines, "", root, root.kind == "array" and "  " or "", false)
  return fill_in(root, "Reply with this TOON, filled in", table.concat(lines, "\n"))
end

descriptions.DESCRIBE_BY_FORMAT = {
  json = descriptions.describe_json,
  toon = descriptions.describe_toon,
  pairs = descriptions.describe_pairs,
  rows = descriptions.describe_rows,
}

return descriptions
