--- Renders repairs and errors as compiler-style diagnostics: the position, the source line and a caret.
local console = require("moonsieve.terminal.console")
local utf8 = require("moonsieve.util.utf8")

local diagnostics = {}

local BYTES_BEFORE, BYTES_AFTER, MOST_SHOWN = 72, 40, 200
local CHARACTER = "[^\128-\191][\128-\191]*"

local MEANINGS = {
  fence = "removed a code fence",
  prose = "left out text that is not the answer",
  reasoning = "left out reasoning",
  special_token = "removed a token or tag",
  schema_echo = "left out a copy of the schema",
  other_value = "left out a value that adds nothing to the answer",
  extra_closer = "removed a closing bracket too many",
  missing_closer = "supplied a closing bracket",
  doubled_braces = "read doubled braces as single",
  tuple = "read a tuple as a list",
  trailing_comma = "removed a comma before a closing bracket",
  missing_comma = "supplied a comma",
  extra_comma = "removed a comma too many",
  separator = "supplied or removed a separator, or read another sign as one",
  wide_punctuation = "read full-width punctuation as ASCII",
  odd_space = "skipped a space that JSON does not know",
  comment = "removed a comment",
  quotes = "read other quotes as double quotes",
  inner_quote = "kept an unescaped quote as text",
  missing_quote = "supplied a closing quote",
  control_character = "kept a raw line break or control character",
  escape = "mended an escape",
  literal_backslash = "kept backslashes as text",
  unquoted_key = "quoted a key",
  unquoted_string = "quoted a string",
  literal = "read another language's true, false or null",
  number_spelling = "read a number that JSON spells otherwise",
  duplicate_key = "merged a key that repeats with the same value",
  number_from_string = "read a string as a number",
  boolean_from_string = "read a string as a boolean",
  string_from_number = "read a number as a string of its digits",
  enum_spelling = "matched a member of the enum",
  key_spelling = "matched a key of the schema",
  null_as_absent = "read null as absent",
  wrapper = "removed a wrapper",
  list_of_one = "took the only item of a list",
  item_for_list = "made a list of one item",
  json_in_string = "read JSON out of a string",
  unknown_key = "dropped a key that the schema does not name",
  default = "filled in the default",
  header = "read a list that TOON declares otherwise",
  count = "kept more items than were declared",
  indentation = "read rows that are not indented",
  markdown = "removed Markdown",
  blank_value = "read a blank as absent or null",
}

--- East Asian characters and emoji take two cells.
---@param text string
---@return integer
local function cells(text)
  local count = 0
  for character in text:gmatch(CHARACTER) do
    local wide = character:find("^[\227-\237\240]") or character:find("^\239\188")
    count = count + (wide and 2 or 1)
  end
  return count
end

--- Gives line numbers and columns for offsets in rising order, in one pass over the text.
---@param text string
---@return fun(offset: integer): integer, integer, integer
local function new_locator(text)
  local line, column = 1, 1
  local start = text:sub(1, 3) == utf8.BYTE_ORDER_MARK and 4 or 1
  local reached = start
  return function(offset)
    for position = reached, math.min(offset, #text + 1) - 1 do
      local byte = text:byte(position)
      if byte == 10 then
        line, column, start = line + 1, 1, position + 1
      elseif byte < 128 or byte > 191 then
        column = column + 1
      end
    end
    reached = math.max(reached, offset)
    return line, column, start
  end
end

--- The part of a line round an offset, and the caret's indent.
---@param text string
---@param start integer of the line
---@param offset integer
---@return string, string
local function excerpt(text, start, offset)
  local before = text:sub(math.max(start, offset - BYTES_BEFORE), offset - 1):gsub("^[\128-\191]+", "")
  local rest = text:sub(offset, offset + BYTES_AFTER):match("^[^\n]*")
  if offset - BYTES_BEFORE > start then
    before = "..." .. before
  end
  if #rest > BYTES_AFTER then
    rest = rest:gsub(CHARACTER .. "$", "") .. "..."
  end
  before = console.sanitize_line(before)
  return ((before .. console.sanitize_line(rest)):gsub(" +$", "")), (" "):rep(cells(before))
end

---@class moonsieve.DiagnosticOptions
---@field name? string of the reply's file
---@field file? file* the stream that it is painted for

---@param text string
---@param notes { offset?: integer, path?: string, label: string, message: string, rank?: number }[]
---@param style string
---@param options? moonsieve.DiagnosticOptions
---@return string
local function render(text, notes, style, options)
  local name, file = options and options.name or "reply", options and options.file or io.stderr
  for index, note in ipairs(notes) do
    note.rank = (note.offset or 0) + index / (#notes + 1)
  end
  table.sort(notes, function(left, right)
    return left.rank < right.rank
  end)
  -- A reply that was cut off ends at its last character, not on the blank lines after it.
  local lines, locate, ending = {}, new_locator(text), #(text:match("^.*%S") or "") + 1
  for index = 1, math.min(#notes, MOST_SHOWN) do
    local note = notes[index]
    local message = console.sanitize_line((note.path or "") ~= "" and note.path .. ": " .. note.message or note.message)
    local label = console.colorize(style, note.label .. ":", file)
    if note.offset then
      local offset = math.min(ending, note.offset)
      local line, column, start = locate(offset)
      local shown, indent = excerpt(text, start, offset)
      lines[#lines + 1] = ("%s:%d:%d: %s %s"):format(name, line, column, label, message)
      lines[#lines + 1] = ("%5d | %s"):format(line, shown)
      lines[#lines + 1] = ("%s | %s%s"):format(
        (" "):rep(math.max(5, #tostring(line))),
        indent,
        console.colorize(style, "^", file)
      )
    else
      lines[#lines + 1] = ("%s: %s %s"):format(name, label, message)
    end
  end
  if #notes > MOST_SHOWN then
    lines[#lines + 1] = ("%s: and %d more"):format(name, #notes - MOST_SHOWN)
  end
  return table.concat(lines, "\n")
end

--- Renders `repairs` without a final line break. Returns "" if there are none.
---@param text string the reply
---@param repairs moonsieve.Repair[]
---@param options? moonsieve.DiagnosticOptions
---@return string
function diagnostics.render_repairs(text, repairs, options)
  local notes = {}
  for index, repair in ipairs(repairs) do
    local meaning = MEANINGS[repair.kind] or repair.kind:gsub("_", " ")
    local more = repair.more and (", here and in %d more places"):format(repair.more) or ""
    local message = ("%s%s [%s]"):format(meaning, more, repair.kind)
    notes[index] = { offset = repair.offset, path = repair.path, label = "repair", message = message }
  end
  return render(text, notes, "yellow", options)
end

--- Renders `err` and its issues without a final line break.
---@param text string the reply
---@param err moonsieve.Error
---@param options? moonsieve.DiagnosticOptions
---@return string
function diagnostics.render_error(text, err, options)
  local notes = {}
  for index, issue in ipairs(err.issues) do
    local message = ("%s [%s]"):format(issue.message, issue.code)
    notes[index] = { offset = issue.offset, path = issue.path, label = err.kind, message = message }
  end
  notes[1] = notes[1] or { offset = err.offset, label = err.kind, message = err.message }
  return render(text, notes, "red", options)
end

return diagnostics
