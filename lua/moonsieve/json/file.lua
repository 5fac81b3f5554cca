--- Reads JSON files.
local errors = require("moonsieve.util.errors")
local files = require("moonsieve.util.files")
local json = require("moonsieve.json")

local json_file = {}

--- Returns the value in the file `path`, with its keys in order, and the file's text. A syntax error names the file,
--- line and column.
---@param path string
---@return any value
---@return moonsieve.Error? err
---@return string? text
function json_file.read(path)
  local text, unreadable = files.read(path)
  if not text then
    return nil, unreadable
  end
  local value, err = json.decode(text, { ordered = true })
  if err then
    local place = files.get_display_name(path) .. (err.line and (":%d:%d"):format(err.line, err.column) or "")
    return nil, errors.new("file", ("%s: not JSON: %s"):format(place, err.message)), nil
  end
  return value, nil, text
end

return json_file
