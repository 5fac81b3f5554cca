--- Combines GBNF expressions and collects a grammar's rules. An expression is a string, or nil if it matches nothing.
---@class moonsieve.GbnfRules
---@field lines string[]
---@field by_body table<string, string>
---@field by_key table<string, string|false>
---@field postponed { line: integer, name: string, build: fun(): string? }[]
---@field bytes integer
---@field exceeded_limit? string|false the limit that it has passed
local GbnfRules = {}
GbnfRules.__index = GbnfRules

-- llama.cpp refuses a larger count in a repetition.
local MAX_COUNT = 1999
local MAX_RULES, MAX_BYTES = 20000, 4 * 2 ^ 20

---@type any
GbnfRules.EMPTY = '""'

--- Creates an empty set of rules.
---@return moonsieve.GbnfRules
function GbnfRules.new()
  return setmetatable({ lines = {}, by_body = {}, by_key = {}, postponed = {}, bytes = 0 }, GbnfRules)
end

-- Other characters are written as \u and four digits: XGrammar reads every hexadecimal digit after a \x.
local ESCAPES = { ["\n"] = "\\n", ['"'] = '\\"', ["\\"] = "\\\\" }

--- Returns the expression that matches `text`.
---@param text string
---@return string
function GbnfRules.literal(text)
  return '"'
    .. text:gsub('[%c"\\]', function(character)
      return ESCAPES[character] or ("\\u%04X"):format(character:byte())
    end)
    .. '"'
end

---@param code integer
---@return string
local function class_member(code)
  if code < 128 and string.char(code):find("%w") then
    return string.char(code)
  end
  return (code < 0x10000 and "\\u%04X" or "\\U%08X"):format(code)
end

--- Returns the expression that matches one code point in `ranges`.
---@param ranges moonsieve.CodePointRanges
---@return string?
function GbnfRules.character_class(ranges)
  local members = {}
  for index, range in ipairs(ranges) do
    members[index] = class_member(range[1]) .. (range[2] > range[1] and "-" .. class_member(range[2]) or "")
  end
  return #members > 0 and "[" .. table.concat(members) .. "]" or nil
end

--- Returns the concatenation of the expressions, or nil if any is nil.
---@param ... string?
---@return string?
function GbnfRules.sequence(...)
  local parts = {}
  for index = 1, select("#", ...) do
    local part = select(index, ...)
    if not part then
      return nil
    end
    parts[#parts + 1] = part ~= GbnfRules.EMPTY and part or nil
  end
  return #parts > 0 and table.concat(parts, " ") or GbnfRules.EMPTY
end

--- Returns the alternation of the expressions in `options`, or nil if there are none.
---@param options (string|false)[]
---@return string?
function GbnfRules.choice(options)
  local kept, seen = {}, {}
  for index = 1, table.maxn(options) do
    local option = options[index]
    if option and not seen[option] then
      kept[#kept + 1], seen[option] = option, true
    end
  end
  return #kept > 1 and "(" .. table.concat(kept, " | ") .. ")" or kept[1]
end

--- Returns `expression` or the empty string, as an alternation: llama.cpp counts `(...)?` as a repetition of all that
--- it contains, and refuses a large one.
---@param expression string?
---@return string?
function GbnfRules.optional(expression)
  return GbnfRules.choice({ expression or false, GbnfRules.EMPTY })
end

--- Returns the name of a rule for the expression `body`. Equal expressions share one rule.
---@param stem string letters only
---@param body string?
---@return string?
function GbnfRules:define(stem, body)
  if not body or body:find("^[%w-]+$") or body == GbnfRules.EMPTY then
    return body
  elseif not self.by_body[body] then
    self.bytes = self.bytes + #body
    self.exceeded_limit = self.exceeded_limit
      or (#self.lines >= MAX_RULES and MAX_RULES .. " rules")
      or (self.bytes > MAX_BYTES and MAX_BYTES .. " bytes")
    self.by_body[body] = stem .. "-" .. #self.lines + 1
    self.lines[#self.lines + 1] = self.by_body[body] .. " ::= " .. body
  end
  return self.by_body[body]
end

--- Builds a rule once for each key. A `recursive` one gets its name now and its body in `finish`, so that a long
--- cycle of definitions takes no stack.
---@param stem string
---@param key string
---@param build fun(): string?
---@param recursive boolean?
---@return string?
function GbnfRules:define_once(stem, key, build, recursive)
  if self.by_key[key] == nil and not self.exceeded_limit then
    if recursive then
      local line = #self.lines + 1
      self.by_key[key], self.lines[line] = stem .. "-" .. line, ""
      self.postponed[#self.postponed + 1] = { line = line, name = self.by_key[key], build = build }
    else
      self.by_key[key] = self:define(stem, build()) or false
    end
  end
  return self.by_key[key] or nil
end

--- Builds the recursive rules, and those that they lead to.
function GbnfRules:define_recursive_rules()
  for _, rule in ipairs(self.postponed) do
    -- A NUL is never generated, so it stands for a rule that nothing matches.
    self.lines[rule.line] = rule.name .. " ::= " .. (rule.build() or '"\\u0000"')
  end
end

--- Returns from `min_count` to `max_count` repetitions of `expression`. Counts too large for llama.cpp are left to the
--- validator.
---@param expression string?
---@param min_count number?
---@param max_count number? nil for no limit
---@return string?
function GbnfRules:repeat_between(expression, min_count, max_count)
  min_count = math.max(min_count or 0, 0)
  if min_count > (max_count or min_count) or not expression or max_count == 0 then
    return min_count == 0 and (max_count or 0) >= 0 and GbnfRules.EMPTY or nil
  end
  min_count, max_count = math.min(min_count, MAX_COUNT), max_count and max_count <= MAX_COUNT and max_count or nil
  if min_count == 1 and max_count == 1 then
    return expression
  end
  -- The server multiplies nested counts unless the inner one is in a rule of its own.
  local unit = expression:find("^%[[^%]]*%]$") and expression or self:define("unit", expression)
  local count = min_count == max_count and ("{%d}"):format(min_count)
    or ("{%d,%s}"):format(min_count, max_count and ("%d"):format(max_count) or "")
  return unit .. (({ ["{0,}"] = "*", ["{1,}"] = "+", ["{0,1}"] = "?" })[count] or count)
end

--- Returns `min_count` or more repetitions of `item`, and at least one, with `separator` between them.
---@param item string?
---@param separator string
---@param min_count number?
---@return string?
function GbnfRules:repeat_separated(item, separator, min_count)
  item = self:define("item", item)
  return GbnfRules.sequence(item, self:repeat_between(GbnfRules.sequence(separator, item), (min_count or 1) - 1))
end

--- Returns an expression for at least one of `entries`, in order, with `separator` between them. Its size is linear in
--- their number.
---@param entries { expression: string?, required: boolean }[]
---@param separator string
---@return string? some
---@return boolean none whether leaving them all out is valid too
function GbnfRules:join_in_order(entries, separator)
  local from_here, after_one, none = nil, GbnfRules.EMPTY, true
  for index = #entries, 1, -1 do
    local entry = entries[index]
    local expression = entry.required and entry.expression or self:define("field", entry.expression)
    local starting, following = GbnfRules.sequence(expression, after_one), GbnfRules.sequence(separator, expression)
    if entry.required then
      from_here, after_one, none = starting, GbnfRules.sequence(following, after_one), false
    else
      from_here = self:define("from", GbnfRules.choice({ starting, from_here }))
      after_one = self:define("after", GbnfRules.sequence(GbnfRules.optional(following), after_one))
    end
  end
  return from_here, none
end

--- Returns the grammar's text, with only the rules that the expression `root` reaches.
---@param root string
---@return string
function GbnfRules:render(root)
  local lines, reached = { "root ::= " .. root }, {}
  for _, line in ipairs(lines) do
    local references = line:gsub("\\.", ""):gsub('"[^"]*"', ""):gsub("%[[^%]]*%]", "")
    for number in references:gmatch(" %(*%a+%-(%d+)") do
      lines[#lines + 1], reached[number] = not reached[number] and self.lines[tonumber(number)] or nil, true
    end
  end
  return table.concat(lines, "\n") .. "\n"
end

return GbnfRules
