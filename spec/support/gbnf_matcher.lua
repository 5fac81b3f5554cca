--- A GBNF interpreter that refuses the grammars that llama.cpp refuses, and matches and generates text.
local lpeg = require("lpeg")

local gbnf_matcher = {}

local C, Cc, Ct, P, R, S, V = lpeg.C, lpeg.Cc, lpeg.Ct, lpeg.P, lpeg.R, lpeg.S, lpeg.V

local function code_points(text)
  local codes = {}
  for bytes in text:gmatch("[^\128-\191][\128-\191]*") do
    local code = #bytes == 1 and bytes:byte() or bytes:byte() % 2 ^ (7 - #bytes)
    for index = 2, #bytes do
      code = code * 64 + bytes:byte(index) % 64
    end
    codes[#codes + 1] = code
  end
  return codes
end

local function utf8(code)
  local tail, room = "", 128
  while code >= room do
    tail, code, room = string.char(128 + code % 64) .. tail, math.floor(code / 64), room == 128 and 32 or room / 2
  end
  return string.char(tail == "" and code or 256 - room * 2 + code) .. tail
end

local function node(kind)
  return function(first, second, third)
    return { kind = kind, first, second, third }
  end
end

-- The server makes a rule for each group and each optional copy, and multiplies them by a count around them.
local function rules_made(item)
  if item.kind == "times" then
    return rules_made(item[1]) + (item[3] == math.huge and 1 or item[3] - item[2])
  end
  local made = item.kind == "choice" and 1 or 0
  for _, part in ipairs((item.kind == "choice" or item.kind == "sequence") and item[1] or {}) do
    made = made + rules_made(part)
  end
  return made
end

local hex, gap = R("09", "af", "AF"), P(" ") ^ 0
local two = hex * hex
local character = ("\\x" * C(two) + "\\u" * C(two * two) + "\\U" * C(two * two * two * two)) * Cc(16) / tonumber
  + "\\" * C(S('nrt\\"[]')) / { n = 10, r = 13, t = 9, ["\\"] = 92, ['"'] = 34, ["["] = 91, ["]"] = 93 }
  + C((1 - S("\\\n")) * R("\128\191") ^ 0) / function(bytes)
    return code_points(bytes)[1]
  end
local name, count = C((R("az", "AZ", "09") + "-") ^ 1), R("09") ^ 1 / tonumber
local member = -P("]") * character
local times = "*" * Cc(0, math.huge)
  + "+" * Cc(1, math.huge)
  + "?" * Cc(0, 1)
  + "{" * count * ("," * (count + Cc(math.huge))) ^ -1 * "}"
local syntax = P({
  Ct(Ct(name * " ::= " * V("choice") * "\n") ^ 1) * -1,
  choice = Ct(V("sequence") * ("|" * gap * V("sequence")) ^ 0) / node("choice"),
  sequence = Ct((V("term") * gap) ^ 1) / node("sequence"),
  term = V("atom")
    * times ^ -1
    / function(atom, least, most)
      local copies = least and math.max(least, most ~= math.huge and most or 1, 1) or 0
      assert(copies * math.max(rules_made(atom), 1) < 2000, "a count is too large")
      return least and { kind = "times", atom, least, most or least } or atom
    end,
  atom = '"' * Ct((-P('"') * character) ^ 0) * '"' / node("literal")
    + "[" * Ct(Ct(member * ("-" * member) ^ -1) ^ 1) * "]" / node("class")
    + "(" * V("choice") * ")"
    + name / node("rule"),
})

local Grammar = {}
Grammar.__index = Grammar

-- The set of positions at which `item` can end when it starts at any in `starts`.
function Grammar:advance(item, starts, codes)
  local ends = {}
  local function merge(positions)
    for position in pairs(positions) do
      ends[position] = true
    end
  end
  if not next(starts) then
    return ends
  elseif item.kind == "rule" then
    return self:advance(assert(self.rules[item[1]], item[1]), starts, codes)
  elseif item.kind == "sequence" then
    for _, part in ipairs(item[1]) do
      starts = self:advance(part, starts, codes)
    end
    return starts
  elseif item.kind == "choice" then
    for _, option in ipairs(item[1]) do
      merge(self:advance(option, starts, codes))
    end
  elseif item.kind == "times" then
    for round = 0, math.min(item[3], math.max(#codes, item[2]) + 1) do
      merge(round >= item[2] and starts or {})
      starts = round < item[3] and self:advance(item[1], starts, codes) or {}
    end
  else
    for at in pairs(starts) do
      local fits = item.kind == "literal"
      self.wanted_more = self.wanted_more or at > #codes
      for index, each in ipairs(item[1]) do
        if item.kind == "literal" then
          self.wanted_more = self.wanted_more or (fits and at + index - 1 > #codes)
          fits = fits and codes[at + index - 1] == each
        else
          fits = fits or (codes[at] and codes[at] >= each[1] and codes[at] <= (each[2] or each[1]))
        end
      end
      merge(fits and { [at + (item.kind == "literal" and #item[1] or 1)] = true } or {})
    end
  end
  return ends
end

--- Returns whether the grammar matches `text` or, with `cut_off`, a text that starts with it.
function Grammar:accepts(text, cut_off)
  local codes = code_points(text)
  self.wanted_more = false
  return self:advance(self.rules.root, { true }, codes)[#codes + 1] or (cut_off and self.wanted_more) or false
end

--- Returns a text of the grammar from math.random, or nil if it grows too deep.
function Grammar:generate()
  local out, steps = {}, 0
  local function emit(item)
    steps = steps + 1
    if steps > 5000 then
      return
    elseif item.kind == "rule" then
      emit(assert(self.rules[item[1]], item[1]))
    elseif item.kind == "choice" then
      emit(item[1][math.random(#item[1])])
    elseif item.kind == "times" then
      for _ = 1, math.random(item[2], math.min(item[3], item[2] + 3)) do
        emit(item[1])
      end
    elseif item.kind == "class" then
      local range = item[1][math.random(#item[1])]
      out[#out + 1] = utf8(math.random(range[1], math.min(range[2] or range[1], range[1] + 120)))
    else
      for _, part in ipairs(item[1]) do
        if item.kind == "literal" then
          out[#out + 1] = utf8(part)
        else
          emit(part)
        end
      end
    end
  end
  emit(self.rules.root)
  return steps <= 5000 and table.concat(out) or nil
end

--- Compiles the grammar `text`.
function gbnf_matcher.compile(text)
  local rules = {}
  for _, rule in ipairs(assert(syntax:match(text), "not GBNF:\n" .. text)) do
    assert(not rules[rule[1]], "defined twice: " .. rule[1])
    rules[rule[1]] = rule[2]
  end
  return setmetatable({ rules = rules }, Grammar)
end

return gbnf_matcher
