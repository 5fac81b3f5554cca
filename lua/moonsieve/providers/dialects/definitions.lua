--- Defines the subset of JSON Schema that each provider is sent, as data for rewrite.lua. None has the limits that
--- `moonsieve.schema.decoder_limits` withholds.
local tables = require("moonsieve.util.tables")

---@class moonsieve.Dialect
---@field keywords table<string, true|function> the constraints that it enforces. A function of the value and of the
--- rewritten schema so far says whether it does; a string from it is sent in the value's place
---@field any_type? string[] the `type` to send for a value of any type
---@field enum_types? table<string, true> the JSON types that an enum's members may have; any if absent
---@field is_closed? boolean an object must list all its keys, and every value must have a type
---@field all_required? boolean an optional property is sent as required and nullable
---@field requires_object_root? boolean
---@field inlines_references? boolean no `$ref` is sent, so there is no recursion
---@field supports_tuples? boolean
---@field supports_max_items? boolean it enforces `maxItems`, which is sent only to end a tuple
---@field has_lax_mode? boolean it also takes a schema beyond the subset, as a hint
---@field limits? table<string, integer> on the counts of rewrite.lua

---@param words string
---@param rules? table keywords that it enforces only for some values
---@return table
local function set(words, rules)
  return tables.merge(tables.create_set(words), rules)
end

---@param names string
---@return fun(name: string): boolean
local function one_of(names)
  local members = set(names)
  return function(name)
    return members[name] or false
  end
end

--- No lookaround, back reference, word boundary or Unicode property.
---@param pattern string
---@return boolean
local function is_regular(pattern)
  return not pattern:find("%(%?[^:]") and not pattern:gsub("\\\\", ""):find("\\[1-9bBkpP]")
end

---@param pattern string
---@return boolean
local function has_small_counts(pattern)
  return not pattern:find("{%d*,?%d%d%d")
end

-- llama.cpp writes a bound out as that many repeats, and refuses a grammar with 2,000.
local function is_small(count)
  return type(count) == "number" and count < 1000
end

local SHORTHANDS = { d = "0-9", w = "0-9A-Z_a-z" }

--- llama.cpp copies classes into its grammar, which has few escapes, and reads only one anchored sequence.
---@param pattern string
---@return string|false pattern with its shorthands spelt out
local function for_grammar(pattern)
  local inner = pattern:match("^%^(.*)%$$")
  if
    not inner
    or inner:find("%(%?")
    or inner:find("[*+?}]%?")
    or inner:find("\\[][\\]")
    or not has_small_counts(inner)
  then
    return false
  end
  inner = inner:gsub("%b[]", function(class)
    return (class:gsub("\\([dw])", SHORTHANDS))
  end)
  inner = inner:gsub("\\([dw])", function(letter)
    return "[" .. SHORTHANDS[letter] .. "]"
  end)
  -- A dot or a negated class would let a quote through and end the string.
  local outside_classes = inner:gsub('%[[^]^\\"][^]\\"]*%]', ""):gsub("\\%.", "")
  local is_plain = not outside_classes:find('[][\\.^$"]') and not outside_classes:gsub("%b()", ""):find("|")
  return is_plain and "^" .. inner .. "$"
end

local FORMATS = "date-time time date duration email hostname ipv4 ipv6 uuid "
local SCALARS = set("string number integer boolean null")

---@type table<string, moonsieve.Dialect>
local dialects = {}

--- For a server that is not known to enforce the schema.
dialects.plain = {
  keywords = set("const minLength pattern format minItems uniqueItems minProperties"),
  supports_tuples = true,
  supports_max_items = true,
  has_lax_mode = true,
}

dialects.openai = {
  keywords = set("const minItems", { pattern = is_regular, format = one_of(FORMATS) }),
  enum_types = SCALARS,
  is_closed = true,
  all_required = true,
  requires_object_root = true,
  supports_max_items = true,
  has_lax_mode = true,
  limits = { properties = 5000, depth = 10, enum_types = 1000, characters = 120000, long_enum = 15000 },
}

dialects.azure = {
  keywords = {},
  enum_types = SCALARS,
  is_closed = true,
  all_required = true,
  requires_object_root = true,
  has_lax_mode = true,
  limits = { properties = 100, depth = 5, enum_types = 500, characters = 15000, long_enum = 7500 },
}

dialects.anthropic = {
  keywords = set("const", {
    format = one_of(FORMATS .. "uri"),
    pattern = function(pattern)
      return is_regular(pattern) and has_small_counts(pattern)
    end,
    minItems = function(count)
      return count == 0 or count == 1
    end,
  }),
  enum_types = SCALARS,
  is_closed = true,
  requires_object_root = true,
  inlines_references = true,
  limits = { optional = 24, unions = 16, schemas = 20 },
}

dialects.gemini = {
  keywords = set("minItems", { format = one_of("date-time date time") }),
  enum_types = set("string number integer"),
  inlines_references = true,
  supports_tuples = true,
  supports_max_items = true,
}

dialects.llamacpp = {
  keywords = set("const", {
    minLength = is_small,
    minItems = is_small,
    pattern = for_grammar,
    format = one_of("date-time date time uuid"),
  }),
  supports_max_items = true,
  -- It can read an empty schema as any object.
  any_type = { "string", "number", "boolean", "null", "array", "object" },
}

--- xgrammar refuses a length beside a pattern or a format.
local function is_alone(_, node)
  return not node.pattern and not node.format
end

dialects.vllm = {
  keywords = set("const minItems", { pattern = is_regular, format = one_of(FORMATS .. "uri"), minLength = is_alone }),
  supports_tuples = true,
  supports_max_items = true,
}

--- Ollama drops every other keyword of a tool's parameters, so constraints survive only in descriptions.
dialects.ollama_tools = { keywords = {}, inlines_references = true }

return dialects
