--- Detects values that copy the prompt's instructions, such as a summary of "string 1-200 chars", which are valid but
--- meaningless.
local errors = require("moonsieve.util.errors")
local json = require("moonsieve.json")
local json_pointer = require("moonsieve.util.json_pointer")
local templates = require("moonsieve.policy.prompt.template")

local instruction_echo = {}

local TYPE_WORDS = { string = true, text = true, list = true, integer = true, number = true, boolean = true }
local MOST_ISSUES = 100
local SHORTEST_OPENING = 20

--- A type word alone, or in a sentence, may well be an answer; with a limit or "optional" it is a description.
---@param phrase string
---@return boolean
local function describes_type(phrase)
  local rest, optional = phrase:gsub("^optional,? ", "")
  return TYPE_WORDS[rest:match("^%a+")] == true and (optional == 1 or rest:find("[%d/]") ~= nil)
end

---@class moonsieve.InstructionPhrases
---@field phrases table<string, true> the parts of the instructions that stand where a value should go
---@field first_line? string their first line, with which a copy of the whole begins

--- Returns the phrases of `instructions` that a model may copy as a value.
---@param instructions string
---@param schema moonsieve.Schema
---@return moonsieve.InstructionPhrases
function instruction_echo.extract_phrases(instructions, schema)
  local phrases, own_words = {}, assert(json.encode(schema:bundle()))
  local function add(phrase)
    -- What the schema itself spells, such as an enum's member, is a value.
    phrases[phrase] = not own_words:find(json.encode(phrase) or "", 1, true) or nil
  end
  for placeholder in instructions:gmatch("%b<>") do
    add(placeholder)
  end
  for piece in instructions:gmatch("[^\n<>]+") do
    for _, text in ipairs({ piece, piece:match("^(.-) ?%((.*)%)$") }) do
      for start in text:gmatch("()%f[%a]") do
        local phrase = text:sub(start --[[@as integer]])
        if describes_type(phrase) then
          add(phrase)
        end
      end
    end
  end
  local opening = instructions:match("^[^\n]*")
  return { phrases = phrases, first_line = #opening >= SHORTEST_OPENING and opening or nil }
end

---@param value any
---@param phrases table<string, true>
---@return boolean
local function holds_phrase(value, phrases)
  if type(value) ~= "table" then
    return phrases[value] == true
  end
  for _, member in pairs(value) do
    if phrases[member] or (type(member) == "table" and holds_phrase(member, phrases)) then
      return true
    end
  end
  return false
end

---@param value any
---@param path string
---@param is_echo fun(leaf: any): boolean
---@param issues moonsieve.Issue[] added to
local function collect(value, path, is_echo, issues)
  if json.is_array(value) then
    for index, item in ipairs(value) do
      collect(item, json_pointer.append_key(path, index - 1), is_echo, issues)
    end
  elseif type(value) == "table" then
    for _, key in ipairs(json.keys(value)) do
      collect(value[key], json_pointer.append_key(path, key), is_echo, issues)
    end
  elseif #issues < MOST_ISSUES and is_echo(value) then
    local message = "this repeats the instructions; write the real value, taken from the input"
    table.insert(issues, { path = path, code = "echo", message = message })
  end
end

--- Returns an error of kind `invalid` if `value` copies an instruction phrase that `input` does not contain.
---@param instruction_phrases moonsieve.InstructionPhrases
---@param reply string
---@param value any what it was read as
---@param input any
---@return moonsieve.Error?
function instruction_echo.check_value(instruction_phrases, reply, value, input)
  local phrases, opening = instruction_phrases.phrases, instruction_phrases.first_line
  opening = opening and reply:find(opening, 1, true) and opening
  if not (opening or holds_phrase(value, phrases)) then
    return nil
  end
  local source, issues, lines = input ~= nil and templates.format_value(input) or "", {}, {}
  collect(value, "", function(leaf)
    local copied = phrases[leaf] and leaf
      or (opening and type(leaf) == "string" and leaf:find(opening, 1, true) and opening)
    return copied and not source:find(copied, 1, true) or false
  end, issues)
  for index, issue in ipairs(issues) do
    lines[index] = ("%s: %s"):format(json_pointer.format_path(issue.path), issue.message)
  end
  local feedback = "The answer has these problems:\n- " .. table.concat(lines, "\n- ")
  return issues[1] and errors.new("invalid", lines[1], { issues = issues, feedback = feedback })
end

return instruction_echo
