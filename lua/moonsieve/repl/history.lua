--- Keeps the REPL inputs that defined something, so that they can be saved as a module.
local json = require("moonsieve.json")
local scopes = require("moonsieve.repl.scope")

local repl_history = {}

local HEADER = "-- Saved from moonsieve repl.\n"

-- Names that the REPL provides, as a module has to come by them.
local PROVIDED = { lpeg = 'require("lpeg")', re = 'require("re")', sieve = 'require("moonsieve")' }

---@class moonsieve.ReplHistory
---@field private entries { source: string, defines: table<string, boolean>, on_demand?: boolean }[]
---@field private transient_names table<string, boolean> variables that a module would not have
local History = {}
History.__index = History

--- The variables that an input reads, as far as its text shows: not its targets, table keys or quoted words.
---@param source string
---@return table<string, true>
local function mentions(source)
  local names = {}
  source = source:gsub("^%s*local%s", ""):gsub("^[%w_%s,]+=%f[^=]", ""):gsub('"[^"\n]*"', ""):gsub("'[^'\n]*'", "")
  for _, name in ipairs(scopes.find_identifiers((source:gsub("[%w_]+%s*=%f[^=]", "")))) do
    names[name] = true
  end
  return names
end

--- Marks the variable `name` as a result, such as a model's answer. Inputs that depend on it are not saved.
---@param name string
function History:mark_transient(name)
  self.transient_names[name] = true
end

--- Records the input `source`, unless it is transient or depends on a transient variable.
---@param source string
---@param defines table<string, boolean> the variables that it set
---@param options { is_transient?: boolean, on_demand?: boolean } `on_demand`: saved only if a later input uses it
function History:add(source, defines, options)
  local fleeting = options.is_transient
  -- A function's parameters may have any name, and it reads nothing until it is called.
  for name in pairs(options.on_demand and {} or mentions((source:gsub("function%s*[%w_.:]*%s*%b().*", "")))) do
    fleeting = fleeting or self.transient_names[name]
  end
  for name in pairs(defines) do
    self.transient_names[name] = fleeting or nil
  end
  if not fleeting then
    table.insert(self.entries, { source = source, defines = json.copy(defines), on_demand = options.on_demand })
  end
end

--- Returns the source of a module that repeats the inputs and returns their variables.
---@return string? source nil if there is nothing to save
---@return string[] names
function History:build_module()
  local body, used, defined = {}, { sieve = true }, {}
  for index = #self.entries, 1, -1 do
    local entry = self.entries[index]
    local wanted = not entry.on_demand
    for name in pairs(entry.defines) do
      wanted = wanted or used[name]
    end
    if wanted then
      for name in pairs(entry.defines) do
        defined[name], used[name] = true, nil
      end
      for name in pairs(mentions(entry.source)) do
        used[name] = not (entry.on_demand and entry.defines[name]) or nil
      end
      -- An input that begins with a bracket would otherwise call the one before it.
      table.insert(body, 1, entry.source:find("^%s*%(") and "do " .. entry.source .. "\nend" or entry.source)
    end
  end
  local head, names, fields = {}, {}, {}
  for _, name in ipairs(json.keys(PROVIDED)) do
    head[#head + 1] = used[name] and ("local %s = %s"):format(name, PROVIDED[name]) or nil
  end
  for _, name in ipairs(json.keys(defined)) do
    if not PROVIDED[name] then
      names[#names + 1], fields[#fields + 1] = name, ("  %s = %s,\n"):format(name, name)
    end
  end
  head[#head + 1] = names[1] and "local " .. table.concat(names, ", ") or nil
  local parts = { HEADER .. table.concat(head, "\n"), table.concat(body, "\n"), "return {\n" .. table.concat(fields) }
  return body[1] and table.concat(parts, "\n\n") .. "}\n", names
end

--- Creates an empty history.
---@return moonsieve.ReplHistory
function repl_history.new()
  return setmetatable({ entries = {}, transient_names = {} }, History)
end

return repl_history
