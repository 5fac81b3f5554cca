--- The journal that lets a batch resume. OUTPUT.resume receives each output line before the output does, and the output
--- is rewritten from it on every start, so a kill at any point loses only the calls in flight.
---
--- Each entry is a line of JSON. A later entry for a line of output replaces an earlier one.
---   {"version":2,"input":DIGEST,"policy":DIGEST,"loaded":FILES}   the header
---   LINE               a finished line of output; the only kind of entry in version 1
---   {"retry":LINE}     a line that the next start runs again
---   {"tools":LINE}     an unfinished line that started a tool handler
---   any other object   metadata: `output_size` after a clean end, and the entries of moonsieve.batch.data_files
local errors = require("moonsieve.util.errors")
local json = require("moonsieve.json")
local system = require("moonsieve.system")

local journals = {}

local VERSION = 2
local SLOT = 16
local SYNC_SECONDS = 5
-- An entry nests a value that may itself be at the default limits.
local DECODE_OPTIONS = { limits = { depth = 1024, reply_bytes = 2 ^ 30 } }

---@alias moonsieve.LineState "finished"|"retry"|"tools"

---@class moonsieve.Journal
---@field version? integer of the header that `load` found
---@field line_counts table<moonsieve.LineState, integer>
---@field last_line_number integer the highest line number that has an entry
---@field output_size? integer|false the output's size in bytes, if the last start ended cleanly
---@field error? moonsieve.Error the first failed write; nothing is written after it
---@field private path string
---@field private file file* unbuffered
---@field private reader file*
---@field private index file* each line's offset in the journal, in a slot of its own; on disk, to bound memory
---@field private synced number
local Journal = {}
Journal.__index = Journal

---@param entry string
---@return string? line nil for metadata
---@return moonsieve.LineState state
---@return integer? number
local function parse_entry(entry)
  local state, wrapped = entry:match('^{"(%l+)":({"line":.*)}$')
  local line = wrapped or entry
  local number = tonumber(line:match('^{"line":(%d+),') or "")
  return number and line, state or "finished", number
end

--- Returns the latest output line and state of the input line `number`.
---@param number integer an input line's
---@return string? line its latest output
---@return moonsieve.LineState? state
function Journal:find_line(number)
  local slot = number <= self.last_line_number and self.index:seek("set", number * SLOT) and self.index:read(SLOT)
  local offset = slot and tonumber(slot:match("^%d+$") or "")
  if not offset then
    return nil
  end
  self.reader:seek("set", offset)
  local line, state = parse_entry(self.reader:read("*l"))
  return line, state
end

---@private
---@param number integer
---@param state moonsieve.LineState
---@param offset integer
function Journal:index_entry(number, state, offset)
  local counts, _, previous = self.line_counts, self:find_line(number)
  if previous then
    counts[previous] = counts[previous] - 1
  end
  counts[state], self.last_line_number = (counts[state] or 0) + 1, math.max(self.last_line_number, number)
  self.index:seek("set", number * SLOT)
  self:check_write(self.index:write(("%0" .. SLOT .. "d"):format(offset)))
  self:check_write(self.index:flush())
end

--- Takes the results of a write, and keeps the first failure.
---@private
---@param ok any
---@param message? string
function Journal:check_write(ok, message)
  if not ok and not self.error then
    self.error = errors.new("file", ("cannot write %s: %s"):format(self.path, message))
  end
end

---@private
---@param entry string
---@param is_urgent? boolean wait until the entry is on the disk
---@return integer? offset nil after a failed write
function Journal:append(entry, is_urgent)
  local offset = self.file:seek("end")
  if not self.error then
    self:check_write(self.file:write(entry .. "\n"))
  end
  if not self.error and (is_urgent or system.monotonic() - self.synced > SYNC_SECONDS) then
    self.synced = system.monotonic()
    self:check_write(system.fsync(self.file))
  end
  return not self.error and offset or nil
end

--- Appends the output `line` with its `state`. Returns the journal's first write error, if any.
---@param line string of the output
---@param state moonsieve.LineState
---@return moonsieve.Error?
function Journal:add_line(line, state)
  local offset = self:append(state == "finished" and line or ('{"%s":%s}'):format(state, line), state == "tools")
  if offset then
    self:index_entry(assert(select(3, parse_entry(line))), state, offset)
  end
  return self.error
end

--- Appends the entry `metadata`.
---@param metadata table
function Journal:add_metadata(metadata)
  self:append(assert(json.encode(metadata)))
end

--- Appends the header, which identifies the batch.
---@param identity { policy: string, input: string } digests
---@param loaded table<string, string> the digests of the files that the policy read while it loaded
function Journal:add_header(identity, loaded)
  self:add_metadata({ version = VERSION, policy = identity.policy, input = identity.input, loaded = loaded })
end

--- Changes version 1 to the current one in place, with a write of one byte.
function Journal:upgrade_header()
  self.reader:seek("set")
  local offset = assert(self.reader:read("*l"):match('"version":%s*()1')) - 1
  local file = assert(io.open(self.path, "r+b"))
  file:seek("set", offset)
  self:check_write(file:write(VERSION))
  self:check_write(file:close())
end

--- Iterates over the header and the other metadata entries.
---@return fun(): table?
function Journal:iterate_metadata()
  self.reader:seek("set")
  return function()
    for entry in self.reader:lines() do
      local metadata = not parse_entry(entry) and json.decode(entry)
      if type(metadata) == "table" then
        return metadata
      end
    end
  end
end

--- Appends `output_size` if it is given, syncs the journal and closes its files.
---@param output_size? integer in bytes, if every write to the output succeeded
function Journal:close(output_size)
  if output_size then
    self:add_metadata({ output_size = output_size })
  end
  system.fsync(self.file)
  self.file:close()
  self.reader:close()
  self.index:close()
end

---@param header any the journal's first line, decoded
---@param identity { policy: string, input: string }
---@return string? reason
local function find_mismatch(header, identity)
  if type(header) ~= "table" or type(header.version) ~= "number" then
    return "its resume file is damaged"
  elseif header.version > VERSION then
    return ("its resume file has version %s, and this moonsieve reads up to %d"):format(header.version, VERSION)
  elseif not (header.input and header.policy) then
    return ("its resume file of version %s is damaged"):format(header.version)
  elseif header.input ~= identity.input then
    return "the input has changed"
  end
  return header.policy ~= identity.policy and "the policy, its schema, its model or its ctx has changed" or nil
end

--- Indexes the entries of earlier starts. It skips a damaged entry, and removes a last one that a kill cut short.
---@param identity { policy: string, input: string } digests
---@return string? reason why the journal is not this batch's
function Journal:load(identity)
  local size, scanner = self.file:seek("end"), assert(io.open(self.path, "rb"))
  local first = scanner:read("*L") or ""
  local header = first:byte(-1) == 10 and json.decode(first, DECODE_OPTIONS) or {}
  local reason, offset = find_mismatch(header, identity), scanner:seek()
  if reason then
    scanner:close()
    return reason
  end
  self.version = header.version
  for entry in scanner:lines("*L") do
    if entry:byte(-1) ~= 10 then
      break
    end
    local decoded, _, state, number = json.decode(entry, DECODE_OPTIONS), parse_entry(entry:sub(1, -2))
    if decoded and number then
      self:index_entry(number, state, offset)
    elseif type(decoded) == "table" and decoded.output_size ~= nil then
      self.output_size = decoded.output_size
    end
    offset = scanner:seek()
  end
  scanner:close()
  if offset < size then
    self:check_write(system.ftruncate(self.file, offset))
    -- Its buffer may hold the removed bytes.
    self.reader:close()
    self.reader = assert(io.open(self.path, "rb"))
  end
  return nil
end

--- Creates the journal on `file`, with an empty index. Call `load` to index earlier entries.
---@param path string
---@param file file* open for appending, and locked
---@return moonsieve.Journal
function journals.new(path, file)
  return setmetatable({
    path = path,
    file = file,
    reader = assert(io.open(path, "rb")),
    index = assert(io.tmpfile()),
    line_counts = { finished = 0, retry = 0, tools = 0 },
    last_line_number = 0,
    synced = system.monotonic(),
  }, Journal)
end

return journals
