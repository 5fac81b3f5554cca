--- Holds the REPL's variables, and compiles Lua input against them. A local stays the same variable from one input to
--- the next, so closures keep seeing it.
local tables = require("moonsieve.util.tables")

local scopes = {}

local KEEP = "__keep_locals"
local CHUNK_NAME = "=input"

scopes.KEYWORDS = tables.create_set([[and break do else elseif end false for function goto if in local nil not or repeat
  return then true until while]])

---@class moonsieve.ReplScope
---@field globals table<string, any>
---@field locals table<string, function> for each name, a function whose only upvalue is that variable
---@field assigned table<string, boolean> the names that the latest input declared or set
---@field package environment table
---@field private times table<string, integer>
---@field private clock integer
local Scope = {}
Scope.__index = Scope

--- Loads the fields that a table such as `sieve` loads on first use, so that they can be listed.
---@param value any
function scopes.load_lazy_fields(value)
  local metatable = getmetatable(value)
  for name in pairs(type(metatable) == "table" and rawget(metatable, "sources") or {}) do
    local _ = value[name]
  end
end

--- Returns the distinct identifiers in `source` that may be variables.
---@param source string
---@return string[]
function scopes.find_identifiers(source)
  local names, seen = {}, {}
  for before, name in (" " .. source):gsub("%.%.", "  "):gmatch("([.:]?)%f[%w_]([%a_][%w_]*)") do
    if before == "" and not (seen[name] or scopes.KEYWORDS[name]) then
      seen[name], names[#names + 1] = true, name
    end
  end
  return names
end

---@package
---@param name string
function Scope:touch(name)
  self.clock = self.clock + 1
  self.assigned[name], self.times[name] = true, self.clock
end

--- Returns whether the variable `name` was declared or set after `other`.
---@param name string
---@param other string
---@return boolean
function Scope:is_newer(name, other)
  return (self.times[name] or 0) > (self.times[other] or 0)
end

--- Returns the local or global variable `name`.
---@param name string
---@return any
function Scope:get(name)
  if self.locals[name] then
    return self.locals[name]()
  end
  return self.environment[name]
end

--- Sets the local variable `name`, or else the global one.
---@param name string
---@param value any
function Scope:set(name, value)
  self:touch(name)
  if self.locals[name] then
    debug.setupvalue(self.locals[name], 1, value)
  else
    self.globals[name] = value
  end
end

---@private
---@param body string valid by itself
---@return function?, string?
function Scope:link(body)
  local declared, readers = { KEEP }, {}
  for index, name in ipairs(scopes.find_identifiers(body)) do
    declared[#declared + 1] = self.locals[name] and name or nil
    readers[index] = ("%s = function() return %s end"):format(name, name)
  end
  local head = ("local %s = ... return function(...) %s\n"):format(table.concat(declared, ", "), body)
  local tail = ("%s({ %s }) end"):format(KEEP, table.concat(readers, ", "))
  -- Nothing may follow a `return`, and then there is nothing to keep.
  local maker, message = load(head .. "do end " .. tail, CHUNK_NAME, "t", self.environment)
  if not maker then
    maker, message = load(head .. "end", CHUNK_NAME, "t", self.environment)
  end
  if not maker then
    return nil, message
  end
  -- A compiled loop would never notice Ctrl-C.
  jit.off(maker, true)
  local chunk = maker(function(visible)
    for name, reader in pairs(visible) do
      local earlier = self.locals[name]
      if
        debug.getupvalue(reader, 1) and not (earlier and debug.upvalueid(earlier, 1) == debug.upvalueid(reader, 1))
      then
        self.locals[name] = reader
        self:touch(name)
      end
    end
  end)
  for index = 1, debug.getinfo(chunk, "u").nups do
    local variable = self.locals[debug.getupvalue(chunk, index)]
    if variable then
      debug.upvaluejoin(chunk, index, variable, 1)
    end
  end
  self.assigned = {}
  return chunk
end

--- Compiles `source` as an expression, or else as statements.
---@param source string
---@return function? chunk
---@return string? message
---@return boolean? incomplete more lines could make it valid
function Scope:compile(source)
  local expression, as_expression = load("return " .. source, CHUNK_NAME, "t")
  if expression then
    return self:link("return " .. source)
  end
  local statements, message = load(source, CHUNK_NAME, "t")
  if statements then
    return self:link(source)
  end
  local ends_early = "near '<eof>'$"
  return nil, message, (tostring(message):find(ends_early) or tostring(as_expression):find(ends_early)) ~= nil
end

--- Creates a scope with the globals `globals`.
---@param globals table<string, any> what is there from the start, besides Lua's own
---@return moonsieve.ReplScope
function scopes.new(globals)
  local self = setmetatable({ globals = {}, locals = {}, assigned = {}, times = {}, clock = 0 }, Scope)
  setmetatable(self.globals, { __index = setmetatable(globals, { __index = _G }) })
  self.environment = setmetatable({}, {
    __index = self.globals,
    __newindex = function(_, name, value)
      self.globals[name] = value
      self:touch(name)
    end,
  })
  return self
end

return scopes
