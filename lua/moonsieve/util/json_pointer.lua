--- Builds, splits and formats JSON Pointers (RFC 6901).
local json_pointer = {}

--- Returns the pointer `path` extended by `key`, which is escaped.
---@param path string
---@param key string|integer
---@return string
function json_pointer.append_key(path, key)
  return path .. "/" .. tostring(key):gsub("[~/]", { ["~"] = "~0", ["/"] = "~1" })
end

--- Returns the unescaped keys of the pointer `path`.
---@param path string
---@return string[]
function json_pointer.split_keys(path)
  local keys = {}
  for token in path:gmatch("/([^/]*)") do
    keys[#keys + 1] = token:gsub("~[01]", { ["~0"] = "~", ["~1"] = "/" })
  end
  return keys
end

--- Formats `path` for a message: the empty pointer becomes "the root".
---@param path string
---@return string
function json_pointer.format_path(path)
  return path == "" and "the root" or path
end

--- Returns the key in a bundle's `$defs` that `reference` names, or nil for the root. A bundle's keys need no escaping.
---@param reference string
---@return string?
function json_pointer.get_definition_name(reference)
  return reference:match("^#/%$defs/(.*)$")
end

return json_pointer
