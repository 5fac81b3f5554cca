--- Builds HTML in which every string is escaped: only `create_element` produces tags.
local json = require("moonsieve.json")

local html = {}

local ENTITIES = { ["&"] = "&amp;", ["<"] = "&lt;", [">"] = "&gt;", ['"'] = "&quot;", ["'"] = "&#39;", ["\0"] = "?" }

---@class moonsieve.Markup
---@field markup string

---@param content moonsieve.Markup|string|number
---@return string
local function render(content)
  if type(content) == "table" then
    return content.markup
  elseif type(content) == "number" then
    return ("%.6g"):format(content)
  end
  return (tostring(content):gsub("[%z&<>\"']", ENTITIES))
end

--- Creates the element `name`.
---@param name string
---@param parts table its children in order, and its attributes by name
---@return moonsieve.Markup
function html.create_element(name, parts)
  local attributes, out = {}, { "<", name }
  for key, value in pairs(parts) do
    attributes[key] = type(key) == "string" and value or nil
  end
  for _, key in ipairs(json.keys(attributes)) do
    out[#out + 1] = (' %s="%s"'):format(key, render(attributes[key]))
  end
  out[#out + 1] = ">"
  for _, child in ipairs(parts) do
    out[#out + 1] = render(child)
  end
  return { markup = table.concat(out) .. "</" .. name .. ">" }
end

return html
