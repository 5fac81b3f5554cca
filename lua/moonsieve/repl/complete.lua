--- Tab completion of commands, their arguments, variables and fields, without running any of the user's code.
local format_registry = require("moonsieve.formats.registry")
local scopes = require("moonsieve.repl.scope")
local system = require("moonsieve.system")

local completion = {}

local MAX_LISTED = 100
local MAX_INHERITANCE = 8

--- A value's keys and those that it inherits.
---@param value any
---@param into table<string, any>
---@return table<string, any>
local function members(value, into)
  for _ = 1, MAX_INHERITANCE do
    scopes.load_lazy_fields(value)
    for key, member in next, type(value) == "table" and value or {} do
      if type(key) == "string" and into[key] == nil then
        into[key] = member
      end
    end
    local metatable = type(getmetatable(value)) == "table" and getmetatable(value) or {}
    value = rawget(metatable, "__index")
  end
  return into
end

---@param scope moonsieve.ReplScope
---@param path string such as "sieve.json."
---@return table<string, any>
local function lua_choices(scope, path)
  local choices = members(scope.globals, members(scopes.KEYWORDS, {}))
  for name in pairs(scope.locals) do
    choices[name] = scope:get(name) or false
  end
  for name in path:gmatch("[%w_]+") do
    choices = members(choices[name], {})
  end
  for name, member in pairs(choices) do
    if path:sub(-1) == ":" and type(member) ~= "function" then
      choices[name] = nil
    end
  end
  return choices
end

---@param folder string empty, or with its final slash
---@return table<string, true>
local function file_choices(folder)
  local choices = {}
  for _, name in ipairs(system.list(folder == "" and "." or folder) or {}) do
    local about = system.stat(folder .. name)
    choices[name .. (about and about.type == "directory" and "/" or "")] = true
  end
  return choices
end

---@param before string
---@param scope moonsieve.ReplScope
---@param commands table<string, moonsieve.ReplCommand>
---@return string word
---@return table<string, any> choices
local function choices_at(before, scope, commands)
  local name, space, argument = before:match("^:(%a*)(%s*)(.*)$")
  local takes = name and commands[name] and commands[name].completion_kind
  if name and space == "" then
    return name, commands
  elseif takes == "file" then
    local folder, word = argument:match("^(.-)([^/]*)$")
    return word, file_choices(folder)
  elseif takes == "format" then
    local choices = { auto = true }
    for _, format in ipairs(format_registry.get_names()) do
      choices[format] = true
    end
    return argument, choices
  elseif name and takes ~= "lua" then
    return "", {}
  end
  local path, word = before:match("[%w_.:]*$"):gsub("^.*%.%.", ""):match("^(.-)([%w_]*)$")
  return word, lua_choices(scope, path)
end

--- Returns the text to insert after `before`, or the candidates to list.
---@param before string the line up to the cursor
---@param scope moonsieve.ReplScope
---@param commands table<string, moonsieve.ReplCommand>
---@return string? insertion
---@return string? listing when there is nothing to insert and several choices
function completion.complete_line(before, scope, commands)
  if not before:find("%S") then
    return "  "
  end
  local word, choices = choices_at(before, scope, commands)
  local matches = {}
  for name in pairs(choices) do
    if name:sub(1, #word) == word and (word ~= "" or not name:find("^[_.]")) and not name:find("%c") then
      matches[#matches + 1] = name
    end
  end
  table.sort(matches)
  local first, last, common = matches[1] or word, matches[#matches] or word, #word
  while common < #first and first:byte(common + 1) == last:byte(common + 1) do
    common = common + 1
  end
  if common > #word then
    return first:sub(#word + 1, common) .. (choices == commands and #matches == 1 and " " or "")
  end
  local more = #matches > MAX_LISTED and "  ..." or ""
  return nil, matches[2] and table.concat(matches, "  ", 1, math.min(#matches, MAX_LISTED)) .. more or nil
end

return completion
