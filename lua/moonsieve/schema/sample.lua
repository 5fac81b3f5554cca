--- Generates seeded random values that a schema accepts, favouring bounds and text that is awkward to quote.
local any_shapes = require("moonsieve.schema.shape.any")
local errors = require("moonsieve.util.errors")
local json = require("moonsieve.json")
local regex = require("moonsieve.schema.regex")
local shapes = require("moonsieve.schema.shape")
local utf8 = require("moonsieve.util.utf8")

local sample = {}

local MAX_TRIES, MAX_VALUES, MAX_LENGTH = 200, 20000, 100000
-- Past this depth a value has only what its schema demands, so that recursion ends.
local FREE_DEPTH, MAX_DEPTH = 5, 40

-- stylua: ignore
local TEXTS = {
  "alpha", "Widget", "two words", "A longer sentence, with a comma.", "x", "", " padded ", "007", "1.50", "-3", "1e3",
  "true", "null", "None", "a|b", "k:v", "a;b", 'say "hi"', "it's", "back\\slash", "line\nbreak", "tab\there", "[x]",
  "{y}", "- item", "# note", "...", "naïve", "日本語", "🙂",
}
local KEYS = { "k", "key", "other", "two words", "a.b", "7", "clé" }
local HOST, URI = "^[a-z]{1,8}\\.example$", "^https://[a-z]{1,8}\\.example/[a-z0-9]{0,6}$"
local FORMATS = setmetatable({
  duration = "^P[1-9]D(T[1-9]H)?$",
  hostname = HOST,
  ["idn-hostname"] = HOST,
  ["idn-email"] = regex.FORMAT_PATTERNS.email,
  ipv6 = "^2001:db8::[1-9a-f]{1,4}$",
  uri = URI,
  iri = URI,
  ["uri-reference"] = URI,
  ["iri-reference"] = URI,
  ["uri-template"] = URI,
  ["json-pointer"] = "^(/[a-z]{1,5}){0,3}$",
  ["relative-json-pointer"] = "^\\d(/[a-z]{1,5})?$",
  regex = "^[a-z]{1,5}\\+?$",
}, { __index = regex.FORMAT_PATTERNS })
local UNPRINTABLE = { { 0, 31 }, { 127, 0x10FFFF } }

---@class moonsieve.Sampler
---@field state integer
---@field budget integer
---@field trees table<string, moonsieve.RegexNode|false>
---@field printable table<moonsieve.CodePointRanges, moonsieve.CodePointRanges>
local Sampler = {}
Sampler.__index = Sampler

--- A whole number in a range, by Park and Miller's generator: the host's own random state is not ours to use.
---@param min_count number
---@param most number
---@return integer
function Sampler:between(min_count, most)
  self.state = self.state * 48271 % 2147483647
  return min_count + math.floor(self.state / 2147483647 * (most - min_count + 1))
end

---@param times integer
---@return boolean
function Sampler:one_in(times)
  return self:between(1, times) == 1
end

---@param list any
---@return any
function Sampler:pick(list)
  return list[self:between(1, #list)]
end

--- A count near the least, and now and then the most.
---@param min_count number?
---@param most number?
---@param spread integer
---@return integer
function Sampler:count(min_count, most, spread)
  min_count = min_count or 0
  if spread > 0 and most and most <= min_count + spread * 16 and self:one_in(8) then
    return most
  end
  return math.min(self:between(min_count, math.min(most or math.huge, min_count + spread)), MAX_LENGTH)
end

---@param node moonsieve.RegexNode
---@param escapes string[] gets the text, as it stands in a JSON string
function Sampler:spell(node, escapes)
  if node.ranges then
    local printable = self.printable[node.ranges] or regex.subtract_ranges(node.ranges, UNPRINTABLE)
    self.printable[node.ranges] = printable
    local range = self:pick(#printable > 0 and printable or node.ranges) or { 32, 32 }
    local code = self:between(range[1], range[2])
    escapes[#escapes + 1] = code < 0x10000 and ("\\u%04x"):format(code)
      or ("\\u%04x\\u%04x"):format(0xD7C0 + math.floor(code / 1024), 0xDC00 + code % 1024)
  elseif node.repeated then
    for _ = 1, #escapes < MAX_LENGTH and self:count(node.min_count, node.max_count, self:one_in(4) and 12 or 3) or 0 do
      self:spell(node.repeated, escapes)
    end
  end
  for _, part in ipairs(node.sequence or { node.choice and self:pick(node.choice) }) do
    self:spell(part, escapes)
  end
end

---@param pattern string
---@return string?
function Sampler:matching(pattern)
  self.trees[pattern] = self.trees[pattern] or regex.parse(pattern) or false
  local tree, escapes = self.trees[pattern], {}
  if tree then
    self:spell(tree, escapes)
    return (json.decode('"' .. table.concat(escapes) .. '"'))
  end
end

---@param node moonsieve.Shape
---@return string
function Sampler:string(node)
  local least, most, text = node.minLength or 0, node.maxLength or math.huge, ""
  for _ = 1, 30 do
    local format = FORMATS[node.formats[1]]
    local pattern = (format and (#node.patterns == 0 or self:one_in(2))) and format or self:pick(node.patterns)
    text = pattern and self:matching(pattern) or self:pick(TEXTS)
    if not pattern then
      local wanted = most <= 1000 and self:one_in(8) and most or math.min(least, MAX_LENGTH)
      text = text .. ("x"):rep(wanted - utf8.count_characters(text))
    end
    local length = utf8.count_characters(text)
    local fits = length >= least and length <= most
    for _, each in ipairs(node.patterns) do
      fits = fits and shapes.matches_pattern(each, text)
    end
    if fits then
      break
    end
  end
  return text
end

--- Gives 0.3 for 0.30000000000000004.
---@param number number
---@return number
local function rounded(number)
  return number % 1 == 0 and number or tonumber(("%.15g"):format(number)) --[[@as number]]
end

---@param node moonsieve.Shape
---@return any
function Sampler:number(node)
  local low = math.max(shapes.to_number(node.minimum or -1e300), shapes.to_number(node.exclusiveMinimum or -1e300))
  local high = math.min(shapes.to_number(node.maximum or 1e300), shapes.to_number(node.exclusiveMaximum or 1e300))
  local bound = node[self:pick({ "minimum", "maximum" })]
  local step = self:pick(node.divisors)
  if bound and not step and self:one_in(4) and (node.kind == "number" or shapes.to_number(bound) % 1 == 0) then
    return bound
  end
  step = step and shapes.to_number(step) or node.kind == "integer" and 1 or self:pick({ 1, 0.25, 0.01 })
  local from, to = rounded(low / step), rounded(high / step)
  local first = node.exclusiveMinimum and math.floor(from) + 1 or math.ceil(from)
  local last = node.exclusiveMaximum and math.ceil(to) - 1 or math.floor(to)
  if first > last then
    return (low + high) / 2
  end
  local span = self:pick({ 3, 1000, 1000000 })
  local centre = math.max(first, math.min(last, 0))
  local times = self:between(math.max(first, centre - span), math.min(last, centre + span))
  times = node.kind == "integer" and times * step % 1 ~= 0 and times - times % 100 or times
  return rounded(times * step) + 0
end

Sampler.integer = Sampler.number

function Sampler:boolean()
  return self:one_in(2)
end

function Sampler.null()
  return json.null
end

function Sampler.never() end

function Sampler:enum(node)
  return json.copy(self:pick(node.values))
end

function Sampler:any(_, depth)
  return self:value(any_shapes.BY_TYPE[self:between(1, depth < FREE_DEPTH and #any_shapes.BY_TYPE or 4)], depth + 1)
end

function Sampler:union(node, depth)
  local start = self:between(1, #node.branches)
  for _, may_recurse in ipairs({ depth < FREE_DEPTH, true }) do
    for offset = 1, #node.branches do
      local branch, value = node.branches[(start + offset) % #node.branches + 1], nil
      if may_recurse or not branch.recursive then
        value = self:value(branch, depth)
      end
      if value ~= nil then
        return value
      end
    end
  end
end

function Sampler:array(node, depth)
  local items, seen = json.array({}), {}
  local count = self:count(node.minItems, node.maxItems, depth < FREE_DEPTH and math.max(3, #node.prefix) or 0)
  for _ = 1, count * 10 do
    local item = self:value(node.prefix[#items + 1] or node.items, depth + 1)
    local identity = item ~= nil and node.uniqueItems and shapes.compute_value_key(item) or #items
    if not seen[identity] then
      items[#items + 1], seen[identity] = item, true
    end
    if item == nil or #items == count then
      break
    end
  end
  return #items >= (node.minItems or 0) and items or nil
end

function Sampler:object(node, depth)
  local value, size, most = json.object({}, {}), 0, node.maxProperties or math.huge
  local function add(key, inner)
    local member = self:value(inner, depth + 1)
    if member ~= nil then
      json.set(value, key, member)
      size = size + 1
    end
    return member ~= nil
  end
  local odds = depth < FREE_DEPTH and (#node.fields > 12 and self:pick({ 3, 10, 100 }) or 2)
  for _, field in ipairs(node.fields) do
    if field.required then
      if not add(field.name, field.shape) then
        return nil
      end
    elseif size < most and (size < (node.minProperties or 0) or odds and self:one_in(odds)) then
      add(field.name, field.shape)
    end
  end
  local spread = shapes.is_map(node) and odds and 3 or 0
  local wanted = self:count(math.max(size, node.minProperties or 0), node.maxProperties, spread)
  for try = 1, (wanted - size) * 5 do
    local entry = self:pick(node.pattern_properties)
    local key = node.property_names and self:value(node.property_names, depth + 1)
      or entry and self:matching(entry.pattern)
      or self:pick(KEYS) .. (try > #KEYS and try or "")
    if size < wanted and type(key) == "string" and value[key] == nil and not node.by_name[key] then
      add(key, shapes.get_undeclared_shape(node, key))
    end
  end
  return value
end

---@param node table a shape
---@param depth integer
---@return any value nil when none was found
function Sampler:value(node, depth)
  self.budget = self.budget - 1
  if node.nullable and (depth >= FREE_DEPTH or self:one_in(5)) then
    return json.null
  elseif self.budget > 0 and depth < MAX_DEPTH then
    return Sampler[node.kind](self, node, self.budget < MAX_VALUES - 500 and math.max(depth, FREE_DEPTH) or depth)
  end
end

--- Returns a function that gives the next value. The same seed gives the same values.
---@param schema moonsieve.Schema
---@param seed integer?
---@param max_values number? it gives up once it has made this many values in all, those inside others too
---@return fun(): any, moonsieve.Error?
function sample.new(schema, seed, max_values)
  local sampler = setmetatable({ state = (seed or 1) * 7919 % 2147483646 + 1, trees = {}, printable = {} }, Sampler)
  local root, work_left = shapes.get_shape(schema), max_values or math.huge
  return function()
    for _ = 1, MAX_TRIES do
      sampler.budget = MAX_VALUES
      local value = sampler:value(root, 0)
      work_left = work_left - (MAX_VALUES - sampler.budget)
      if work_left < 0 then
        break
      elseif value ~= nil and schema:validate(value) then
        return value
      elseif sampler.budget <= 0 and sampler:one_in(5) then
        break
      end
    end
    return nil, errors.new("schema", "found no value that the schema accepts")
  end
end

return sample
