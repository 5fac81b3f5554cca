--- Parses the regular part of an ECMA-262 pattern into a tree, for grammars and generated values. The validator has
--- already checked that the pattern is well formed.
local regex = {}

---@alias moonsieve.CodePointRanges integer[][] sorted, disjoint { first, last } pairs of code points

---@class moonsieve.RegexNode one of: a set of characters, a sequence, a choice, a repetition, an anchor
---@field ranges? moonsieve.CodePointRanges
---@field sequence? moonsieve.RegexNode[]
---@field choice? moonsieve.RegexNode[]
---@field repeated? moonsieve.RegexNode
---@field min_count integer
---@field max_count? integer
---@field anchor? string

local LAST = 0x10FFFF

--- Returns the code points that are in none of `ranges`, which may overlap and be in any order.
---@param ranges integer[][]
---@return moonsieve.CodePointRanges
function regex.complement_ranges(ranges)
  local sorted, gaps, from = {}, {}, 0
  for index, range in ipairs(ranges) do
    sorted[index] = range
  end
  table.sort(sorted, function(left, right)
    return left[1] < right[1]
  end)
  for _, range in ipairs(sorted) do
    gaps[#gaps + 1] = range[1] > from and { from, range[1] - 1 } or nil
    from = math.max(from, range[2] + 1)
  end
  gaps[#gaps + 1] = from <= LAST and { from, LAST } or nil
  return gaps
end

--- Returns the code points of `ranges` that are not in `excluded`.
---@param ranges moonsieve.CodePointRanges
---@param excluded integer[][]
---@return moonsieve.CodePointRanges
function regex.subtract_ranges(ranges, excluded)
  local outside = regex.complement_ranges(ranges)
  for _, range in ipairs(excluded) do
    outside[#outside + 1] = range
  end
  return regex.complement_ranges(outside)
end

-- stylua: ignore
local CLASSES = {
  d = { { 48, 57 } },
  w = { { 48, 57 }, { 65, 90 }, { 95, 95 }, { 97, 122 } },
  s = {
    { 9, 13 }, { 32, 32 }, { 0xA0, 0xA0 }, { 0x1680, 0x1680 }, { 0x2000, 0x200A }, { 0x2028, 0x2029 },
    { 0x202F, 0x202F }, { 0x205F, 0x205F }, { 0x3000, 0x3000 }, { 0xFEFF, 0xFEFF },
  },
}
CLASSES.D, CLASSES.W, CLASSES.S =
  regex.complement_ranges(CLASSES.d), regex.complement_ranges(CLASSES.w), regex.complement_ranges(CLASSES.s)
local DOT = regex.complement_ranges({ { 10, 10 }, { 13, 13 }, { 0x2028, 0x2029 } })
local CONTROLS = { t = 9, n = 10, v = 11, f = 12, r = 13 }
local QUANTIFIERS = { ["*"] = { 0 }, ["+"] = { 1 }, ["?"] = { 0, 1 } }

---@type moonsieve.RegexNode
regex.ANY_TEXT = { repeated = { ranges = { { 0, LAST } }, min_count = 0 }, min_count = 0 }

---@class moonsieve.RegexReader
---@field text string
---@field at integer
---@field irregular? boolean it met lookaround, a back reference, a word boundary or a Unicode property
local Reader = {}
Reader.__index = Reader

--- Consumes a Lua pattern that has at most two captures.
---@param pattern string
---@return string?, string?
function Reader:take(pattern)
  local first, last, one, two = self.text:find("^" .. pattern, self.at)
  if first then
    self.at = last + 1
    return one or "", two
  end
end

---@return moonsieve.CodePointRanges
function Reader:character()
  local hex = self:take("\\x(%x%x)") or self:take("\\u(%x%x%x%x)") or self:take("\\u{(%x+)}")
  local letter = not hex and self:take("\\(%w)")
  local code = hex and tonumber(hex, 16) or CONTROLS[letter]
  if letter and not code then
    self.irregular = self.irregular or not CLASSES[letter]
    return CLASSES[letter] or {}
  elseif not code then
    local bytes = self:take("\\?(.[\128-\191]*)") or "\0"
    code = #bytes == 1 and bytes:byte() or bytes:byte() % 2 ^ (7 - #bytes)
    for index = 2, #bytes do
      code = code * 64 + bytes:byte(index) % 64
    end
  end
  self.irregular = self.irregular or (code >= 0xD800 and code <= 0xDFFF)
  return { { code, code } }
end

---@param ranges moonsieve.CodePointRanges
---@return integer?
local function single(ranges)
  return #ranges == 1 and ranges[1][1] == ranges[1][2] and ranges[1][1] or nil
end

---@return moonsieve.CodePointRanges
function Reader:class()
  local negated, all = self:take("%^"), {}
  while self.at <= #self.text and not self:take("%]") do
    local ranges = self:character()
    if single(ranges) and self.text:find("^%-[^%]]", self.at) then
      self:take("%-")
      local upper = self:character()
      all[#all + 1] = single(upper) and { single(ranges), single(upper) } or { 45, 45 }
      all[#all + 1], ranges = ranges[1], upper
    end
    for _, range in ipairs(ranges) do
      all[#all + 1] = range
    end
  end
  return negated and regex.complement_ranges(all) or regex.complement_ranges(regex.complement_ranges(all))
end

---@return table
function Reader:atom()
  local anchor = self:take("([$^])")
  if anchor then
    return { anchor = anchor }
  elseif self:take("%(") then
    if not (self:take("%?:") or self:take("%?<[^=!][^>]*>")) and self:take("%?") then
      self.irregular = true
    end
    local inner = self:choice()
    self:take("%)")
    return inner
  end
  return { ranges = self:take("%.") and DOT or self:take("%[") and self:class() or self:character() }
end

---@return table
function Reader:term()
  local atom, bounds = self:atom(), QUANTIFIERS[self:take("([*+?])") or ""]
  if not bounds then
    local least, most = self:take("{(%d+),(%d*)}")
    least = least or self:take("{(%d+)}")
    bounds = least and { tonumber(least), tonumber(most or least) } --[[@as table]]
  end
  if not bounds then
    return atom
  end
  self:take("%?")
  return { repeated = atom, min_count = bounds[1], max_count = bounds[2] }
end

---@return table
function Reader:choice()
  local options = {}
  repeat
    local terms = {}
    while self.text:find("^[^|)]", self.at) do
      terms[#terms + 1] = self:term()
    end
    options[#options + 1] = { sequence = terms }
  until not self:take("|")
  return { choice = options }
end

--- Replaces the anchors at one end of a tree with what they mean: a branch with none may have any text there.
---@param node moonsieve.RegexNode
---@param anchor string
---@return table
local function pin(node, anchor)
  local terms = node.sequence
  if node.anchor == anchor then
    return { sequence = {} }
  elseif terms and #terms > 0 then
    local edge = anchor == "^" and 1 or #terms
    terms[edge] = pin(terms[edge], anchor)
    return node
  end
  for index, option in ipairs(node.choice or {}) do
    node.choice[index] = pin(option, anchor)
  end
  return node.choice and node or { sequence = anchor == "^" and { regex.ANY_TEXT, node } or { node, regex.ANY_TEXT } }
end

---@param node moonsieve.RegexNode
---@return boolean
local function has_anchor(node)
  for _, child in ipairs(node.sequence or node.choice or { node.repeated }) do
    if has_anchor(child) then
      return true
    end
  end
  return node.anchor ~= nil
end

--- Returns the tree of the whole texts in which `pattern` finds a match, or nil if a tree cannot express that.
---@param pattern string
---@return moonsieve.RegexNode?
function regex.parse(pattern)
  local reader = setmetatable({ text = pattern, at = 1 }, Reader)
  local tree = pin(pin(reader:choice(), "^"), "$")
  return not reader.irregular and not has_anchor(tree) and tree or nil
end

local DATE = "(\\d{4}-((0[1-9]|1[0-2])-(0[1-9]|1\\d|2[0-8])|(0[13-9]|1[0-2])-(29|30)|(0[13578]|1[02])-31)"
  .. "|(\\d\\d(0[48]|[2468][048]|[13579][26])|([02468][048]|[13579][26])00)-02-29)"
local CLOCK = "([01]\\d|2[0-3]):[0-5]\\d"
local TIME = CLOCK .. ":[0-5]\\d(\\.\\d{1,9})?(Z|[+-]" .. CLOCK .. ")"
local OCTET = "(25[0-5]|2[0-4]\\d|1\\d\\d|[1-9]?\\d)"
local LABEL = "[A-Za-z0-9]+(-[A-Za-z0-9]+)*"

--- For some formats, a pattern that all usual values match and that matches only valid ones, lengths aside.
regex.FORMAT_PATTERNS = {
  date = "^" .. DATE .. "$",
  time = "^" .. TIME .. "$",
  ["date-time"] = "^" .. DATE .. "T" .. TIME .. "$",
  uuid = "^[0-9a-fA-F]{8}(-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}$",
  ipv4 = "^" .. OCTET .. "(\\." .. OCTET .. "){3}$",
  email = "^[\\w%+'-]+(\\.[\\w%+'-]+)*@" .. LABEL .. "(\\." .. LABEL .. ")+$",
}

return regex
