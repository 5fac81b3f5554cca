--- Parses and streams replies in a custom format.
local core = require("moonsieve.core")
local errors = require("moonsieve.util.errors")
local grammar_reader = require("moonsieve.formats.custom.reader")
local json = require("moonsieve.json")
local reply_rules = require("moonsieve.formats.custom.reply_rules")
local shapes = require("moonsieve.schema.shape")

local custom_parser = {}

---@alias moonsieve.Region { text: string, offset: integer, fenced: boolean }

local MULTIPLE_ANSWERS = "the reply holds more than one answer"

--- Whether the grammar reads a line, or gets past punctuation in it that a sentence would not have.
---@param format moonsieve.Format
---@param line string
---@return boolean
local function is_attempt(format, line)
  local _, err = format.read(line)
  return not err or line:sub(1, (err.offset or #line + 1) - 1):find("[^%w%s\128-\255,.!?:'()-]") ~= nil
end

---@param format moonsieve.Format
---@param text string
---@return boolean
local function holds_attempt(format, text)
  for line in text:gmatch("[^%s`][^\r\n`]*") do
    if is_attempt(format, line) then
      return true
    end
  end
  return false
end

local FINAL_PUNCTUATION = { ".", "!", "?", ":", "。", "！", "？", "：", "।", "؟" }

--- Whether `text` ends as a sentence does, and has no line that may be an attempt at the format.
---@param format moonsieve.Format
---@param text string
---@return boolean
local function is_prose(format, text)
  local ending = text:sub(-8):gsub("%s+$", "")
  for _, mark in ipairs(FINAL_PUNCTUATION) do
    if ending:sub(-#mark) == mark then
      return not holds_attempt(format, text)
    end
  end
  return false
end

-- Bounds the work on a reply that is not an answer.
local MAX_PROSE_PARAGRAPHS = 8

--- Narrows `first` and `last` past an opening line that ends in a colon, and past paragraphs of prose at either end.
---@param format moonsieve.Format
---@param text string
---@param first integer
---@param last integer
---@return integer first
---@return integer last
local function trim_prose(format, text, first, last)
  for _ = 1, MAX_PROSE_PARAGRAPHS do
    local line, gap, after = text:match("^([^\n]*)\n(%s*)()", first)
    local is_separated = line and (gap:find("\n") or line:find(":%s?%s?$") or line:find("：%s?%s?$"))
    if not (is_separated and after <= last and is_prose(format, line)) then
      break
    end
    first = after
  end
  local breaks = {}
  for position in text:sub(first, last):gmatch("%S()[ \t\r]*\n[ \t\r]*\n") do
    breaks[#breaks + 1] = first + position - 1
  end
  for index = #breaks, math.max(#breaks - MAX_PROSE_PARAGRAPHS + 1, 1), -1 do
    if not is_prose(format, text:sub(breaks[index], last)) then
      break
    end
    last = breaks[index] - 1
  end
  return first, last
end

--- Reads a region whole, else without the prose at its ends and inside backticks.
---@param format moonsieve.Format
---@param text string
---@param region moonsieve.Region
---@param repairs moonsieve.Repair[]
---@return any value
---@return moonsieve.Error?
---@return integer first the position of the answer
---@return integer last
local function read_region(format, text, region, repairs)
  local start, stop = region.offset + region.text:find("%S") - 1, region.offset + #region.text - 1
  local value, err = format.read(text, start, stop)
  if not err or region.fenced then
    return value, err, start, stop
  end
  local first, last = trim_prose(format, text, start, stop)
  local has_prose = first > start or last < stop
  if first < last and text:sub(first, first) == "`" and text:sub(last, last) == "`" then
    first, last = first + 1, last - 1
  end
  if first > start or last < stop then
    repairs[#repairs + 1] = { kind = has_prose and "prose" or "fence", path = "", offset = start }
    value, err = format.read(text, first, last)
  end
  return value, err, first, last
end

--- The values that the grammar reads in the regions. Where there is a fence, the text outside it is prose.
---@param format moonsieve.Format
---@param text string
---@param regions moonsieve.Region[]
---@param repairs moonsieve.Repair[]
---@return { value: any, first: integer, last: integer, fenced: boolean }[]? candidates
---@return moonsieve.Error?
local function read_candidates(format, text, regions, repairs)
  local any_fenced, candidates = false, {}
  for _, region in ipairs(regions) do
    any_fenced = any_fenced or region.fenced
  end
  for _, region in ipairs(regions) do
    if region.fenced or not any_fenced then
      local value, err, first, last = read_region(format, text, region, repairs)
      if err then
        return nil, err
      end
      local fenced = region.fenced or text:sub(last + 1, last + 1) == "`"
      candidates[#candidates + 1] = { value = value, first = first, last = last, fenced = fenced }
    elseif holds_attempt(format, region.text) then
      return nil, grammar_reader.set_error_position(errors.new("ambiguous", MULTIPLE_ANSWERS), text, region.offset)
    else
      repairs[#repairs + 1] = { kind = "prose", path = "", offset = region.offset }
    end
  end
  return candidates
end

--- The one value that the grammar reads in a reply. Templates beside it are ignored.
---@param schema moonsieve.Schema
---@param format moonsieve.Format
---@param text string
---@return any value
---@return moonsieve.Repair[]|moonsieve.Error repairs_or_error
---@return moonsieve.AnswerLocation?
local function locate(schema, format, text)
  local regions, repairs = reply_rules.split_regions(schema, text)
  if not regions then
    return nil, repairs
  end
  local candidates, err = read_candidates(format, text, regions, repairs)
  if not candidates then
    return nil, err --[[@as moonsieve.Error]]
  end
  local value, location, prose_first = nil, nil, regions[1] and regions[1].offset
  for _, candidate in ipairs(candidates) do
    if #candidates > 1 and reply_rules.is_template(schema, candidate.value) then
      repairs[#repairs + 1] = { kind = "other_value", path = "", offset = candidate.first }
      prose_first = candidate.last + 1
      if location then
        location.repeats_prompt = true
      end
    elseif location and not json.equal(candidate.value, value) then
      return nil, grammar_reader.set_error_position(errors.new("ambiguous", MULTIPLE_ANSWERS), text, candidate.first)
    else
      value, location = candidate.value, location or { prose_first = prose_first, first = candidate.first }
      location.last, location.fenced = candidate.last, candidate.fenced
    end
  end
  if value == nil then
    return nil, errors.new("no_answer", "the reply holds no answer")
  end
  return value, repairs, location
end

--- Whether JSON may stand in for the format: brackets inside an attempt at the format are part of that attempt.
---@param format moonsieve.Format
---@param text string
---@param repairs moonsieve.Repair[] of reading it as JSON
---@return boolean
local function is_json_answer(format, text, repairs)
  for _, repair in ipairs(repairs) do
    if repair.kind == "prose" then
      return not holds_attempt(format, text)
    end
  end
  return true
end

local NEEDS_FINISH = "only JSON shows by itself that it is complete: %s needs finish, the reason why the model stopped"

--- Implements `schema:parse` for the custom `format`. The caller has already refused a truncated reply.
---@param schema moonsieve.Schema
---@param format moonsieve.Format
---@param text string
---@param options moonsieve.ParseOptions
---@return any value
---@return moonsieve.Repair[]|moonsieve.Error repairs_or_error
---@return string? format the one that the answer really came in
function custom_parser.parse(schema, format, text, options)
  local read, repairs, location = locate(schema, format, text)
  local err = repairs
  if read ~= nil and not options.finish then
    err = errors.new("truncated", NEEDS_FINISH:format(format.name))
  elseif read ~= nil then
    local value, coercions = reply_rules.coerce_value(
      schema,
      read,
      { strict = options.strict, untyped = true, keep_digits = options.keep_digits }
    )
    if value ~= nil then
      local ok, prose_error = reply_rules.check_prose(schema, text, value, location --[[@as moonsieve.AnswerLocation]])
      if not ok then
        return nil, prose_error --[[@as moonsieve.Error]]
      end
      table.move(coercions, 1, #coercions, #repairs + 1, repairs)
      return value, repairs, format.name
    end
    err = coercions
  end
  local value, outcome =
    schema:parse(text, { finish = options.finish, strict = options.strict, keep_digits = options.keep_digits })
  local bracketed = text:find("^%s*[%[{]") ~= nil
  if value ~= nil and (read == nil or bracketed) and is_json_answer(format, text, outcome) then
    return value, outcome, "json"
  end
  return nil, value == nil and read == nil and bracketed and outcome.kind == "invalid" and outcome or err
end

--- A grammar reads only a whole answer, so its stream gathers text and does its work at the finish.
---@class moonsieve.BufferingStream
---@field schema moonsieve.Schema
---@field options moonsieve.StreamOptions
---@field chunks string[]
---@field room integer bytes left under the limit
---@field finished? boolean
local Stream = {}
Stream.__index = Stream

--- Appends `chunk` to the buffer. Fails only past the limit `reply_bytes`.
---@param chunk string
---@return true?
---@return moonsieve.Error?
function Stream:feed(chunk)
  if type(chunk) ~= "string" or self.finished then
    error("stream:feed: " .. (self.finished and "the stream is finished" or "chunk must be a string"), 2)
  end
  -- The chunk that passes the limit is kept, so that parsing the text reports it.
  self.chunks[#self.chunks + 1] = self.room >= 0 and chunk or nil
  self.room = self.room - #chunk
  if self.room < 0 then
    self.refusal = self.refusal or select(2, reply_rules.split_regions(self.schema, self:text()))
    return nil, self.refusal
  end
  return true
end

--- Returns nil: a grammar reads only a whole answer.
function Stream.partial()
  return nil
end

--- Returns the text so far.
---@return string
function Stream:text()
  return table.concat(self.chunks)
end

--- The key of the root object's only list.
---@param schema moonsieve.Schema
---@return string?
local function only_list(schema)
  local keys = {}
  for _, field in ipairs(shapes.get_shape(schema).fields or {}) do
    keys[#keys + 1] = field.shape.kind == "array" and field.name or nil
  end
  return #keys == 1 and keys[1] or nil
end

--- Parses the buffered reply, and passes its items to `on_item`.
---@param reason string?
---@return any value
---@return moonsieve.Repair[]|moonsieve.Error repairs_or_error
---@return string? format
function Stream:finish(reason)
  local options = self.options
  local value, outcome, format =
    self.schema:parse(self:text(), { format = options.format, strict = options.strict, finish = reason })
  if options.on_item and type(value) == "table" and not self.finished then
    local list = json.is_array(value) and value or value[options.list or only_list(self.schema)]
    for index, item in ipairs(type(list) == "table" and list or {}) do
      options.on_item(item, index)
    end
  end
  self.finished = true
  return value, outcome, format
end

--- Implements `schema:stream` for a custom format.
---@param schema moonsieve.Schema
---@param options moonsieve.StreamOptions
---@return moonsieve.BufferingStream
function custom_parser.create_stream(schema, options)
  local room = (schema.options.limits or {}).reply_bytes or core.default_reply_bytes
  return setmetatable({ schema = schema, options = options, chunks = {}, room = room }, Stream)
end

return custom_parser
