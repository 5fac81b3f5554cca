--- Finds constructs that make a valid schema slow or unreliable for a model.
local shapes = require("moonsieve.schema.shape")
local tables = require("moonsieve.util.tables")
local tokens = require("moonsieve.tokens")

local model_warnings = {}

local MAX_OPTIONAL, MAX_DEPTH, MAX_DESCRIPTION_TOKENS, MAX_TOOL_DESCRIPTION_TOKENS = 6, 4, 50, 150

local CLOSED_SETS =
  tables.create_set("status category priority severity sentiment type kind level role mode intent urgency")
local REASONING =
  tables.create_set("reasoning rationale thought thoughts thinking explanation justification scratchpad")

--- The last word of a name in snake_case, kebab-case or camelCase.
---@param name string
---@return string
local function last_word(name)
  return (name:gsub("(%l)(%u)", "%1 %2"):lower():match("(%a+)%A*$") or "")
end

--- Whether a description lists the values that a string may take.
---@param description string
---@return boolean
local function lists_choices(description)
  local text = description:lower()
  local exhaustive = text:find("one of:? ") or text:find("%w ?| ?[%w_]+ ?| ?%w") or text:find("^either [%w_'\"]+ or ")
  exhaustive = exhaustive or text:find("^[%w_'\"]+, [%w_'\", ]+ or [%w_'\"]+%.?$")
  return exhaustive ~= nil and not text:find("e%.g%.") and not text:find("such as") and not text:find("for example")
end

---@param node moonsieve.Shape a string
---@param field moonsieve.ShapeField?
---@param report moonsieve.FindingReporter
local function check_string(node, field, report)
  if #node.patterns + #node.formats > 0 then
    return
  elseif (field and CLOSED_SETS[last_word(field.name)]) or lists_choices(node.description or "") then
    local message = "this looks like a choice among few values, but any text is valid"
    report("wants-enum", node.path, message, "list the values in 'enum'")
  elseif not node.maxLength then
    report("unbounded-string", node.path, "a model may write any amount of text here", "add 'maxLength'")
  end
end

---@param node moonsieve.Shape an object
---@param report moonsieve.FindingReporter
local function check_object(node, report)
  local optional = 0
  for _, field in ipairs(node.fields) do
    optional = optional + (field.required and 0 or 1)
    local is_text = (field.shape.items or field.shape).kind == "string"
    if is_text and REASONING[last_word(field.name)] then
      local most = field.shape.maxLength
      report(
        "reasoning-field",
        field.path,
        ("'%s' is paid for in output tokens and time on every call"):format(field.name),
        "drop it unless an evaluation shows that it helps; if it stays, put it first and bound it",
        most and math.ceil(most / 4)
      )
    end
  end
  if optional > MAX_OPTIONAL then
    local message = ("%d optional fields: a model skips some and invents others"):format(optional)
    report("many-optional", node.path, message, "require those that matter, and remove or split off the others")
  end
end

---@param description string
---@param path string
---@param most integer
---@param report moonsieve.FindingReporter
local function check_description(description, path, most, report)
  local cost = tokens.count(description)
  if cost > most then
    local fix = ("cut it to %d tokens or fewer"):format(most)
    report("long-description", path, "this description is sent with every call", fix, cost)
  end
end

--- Reports a missing or long tool `description`.
---@param description string?
---@param report moonsieve.FindingReporter
function model_warnings.check_tool(description, report)
  if not (description or ""):find("%S") then
    report("undescribed-tool", "", "a model has only its name to choose this tool by", "say when to call it")
  end
  check_description(description or "", "", MAX_TOOL_DESCRIPTION_TOKENS, report)
end

--- Reports the warnings for `schema`.
---@param schema moonsieve.Schema
---@param report moonsieve.FindingReporter
function model_warnings.check_schema(schema, report)
  local checked = {}
  shapes.walk(shapes.get_shape(schema), function(node, _, field, depth)
    check_description(node.description or "", (field or node).path .. "/description", MAX_DESCRIPTION_TOKENS, report)
    if node.kind == "string" then
      check_string(node, field, report)
    elseif node.kind == "object" and not checked[node.id] then
      checked[node.id] = true
      check_object(node, report)
    elseif node.kind == "array" and not node.maxItems and node.items.kind ~= "never" then
      if not (node.uniqueItems and node.items.kind == "enum") then
        report("unbounded-list", node.path, "a model may repeat items until its token limit", "add 'maxItems'")
      end
    end
    if depth == MAX_DEPTH and (node.kind == "object" or node.kind == "array") and not node.recursive then
      local message = ("values are nested more than %d levels deep"):format(MAX_DEPTH)
      report("deep-nesting", node.path, message, "flatten it, or extract in stages")
    end
  end)
end

return model_warnings
