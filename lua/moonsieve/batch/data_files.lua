--- Tracks digests of the files that a batch's policy reads, so that a resumed batch does not mix results of old and new
--- data.
local digest = require("moonsieve.digest")
local file_access = require("moonsieve.context.file_access")
local files = require("moonsieve.util.files")
local json = require("moonsieve.json")
local system = require("moonsieve.system")
local urls = require("moonsieve.util.url")

local data_files = {}

-- Marks a key that is relative to the policy's directory, which may move between two starts.
local POLICY_PREFIX = "policy:"
local MAX_CACHED_KEYS = 10000
local READ_SIZE = 65536

---@class moonsieve.DataFiles
---@field digests_by_key table<string, string> by key, the digest of each file that was read while the policy loaded
---@field private written_paths string[] the files that were written while the policy loaded
---@field private directory string the policy's, with a final slash
local DataFiles = {}
DataFiles.__index = DataFiles

---@param path string
---@return string|false? digest false if the file cannot be read; nil for a device, a pipe or a kernel file
local function compute_digest(path)
  local status = system.stat(path)
  if status and (status.type ~= "file" or path:find("^/proc/") or path:find("^/sys/")) then
    return nil
  end
  local file, sum = io.open(path, "rb"), digest.new()
  if not file then
    return false
  end
  for block in file:lines(READ_SIZE) do
    sum:add(block)
  end
  file:close()
  return sum:finish()
end

---@package
---@param path string
---@return string key valid UTF-8, whatever bytes `path` has
function DataFiles:to_key(path)
  if path:sub(1, #self.directory) == self.directory then
    return POLICY_PREFIX .. urls.percent_encode(path:sub(#self.directory + 1))
  end
  return urls.percent_encode(path)
end

---@private
---@param key string
---@return string path
function DataFiles:to_path(key)
  local relative = key:match("^" .. POLICY_PREFIX .. "(.*)")
  return relative and self.directory .. urls.percent_decode(relative) or urls.percent_decode(key)
end

--- Adds to `changed` each key of `left` for which `right` has no file of the same base name and digest.
---@private
---@param left table<string, string>
---@param right table<string, string>
---@param changed table<string, true>
function DataFiles:add_unmatched(left, right, changed)
  local function get_identity(key, sum)
    return self:to_path(key):match("[^/]*$") .. "/" .. tostring(sum)
  end
  local identities = {}
  for key, sum in pairs(right) do
    identities[get_identity(key, sum)] = true
  end
  for key, sum in pairs(left) do
    changed[key] = not identities[get_identity(key, sum)] or changed[key]
  end
end

--- Finds a file that differs from what an earlier start read. A file that the policy wrote is state, not data.
---@param journal moonsieve.Journal
---@return string? path
function DataFiles:find_changed(journal)
  local changed = {}
  for entry in journal:iterate_metadata() do
    if type(entry.loaded) == "table" then
      changed = {}
      self:add_unmatched(entry.loaded, self.digests_by_key, changed)
      self:add_unmatched(self.digests_by_key, entry.loaded, changed)
    elseif type(entry.read) == "string" and compute_digest(self:to_path(entry.read)) ~= entry.digest then
      changed[entry.read] = true
    end
  end
  for _, path in ipairs(self.written_paths) do
    changed[self:to_key(path)] = nil
  end
  if next(changed) then
    for entry in journal:iterate_metadata() do
      changed[entry.written or false] = nil
    end
  end
  local key = json.keys(changed)[1]
  return key and self:to_path(key)
end

--- Adds an entry to `journal` when a run first reads or writes a file.
---@param journal moonsieve.Journal
function DataFiles:observe_runs(journal)
  local access_by_key, key_count = {}, 0
  local function record_access(path, is_write)
    local key = self:to_key(path)
    local previous = access_by_key[key]
    if previous == "write" or (previous and not is_write) then
      return
    elseif key_count == MAX_CACHED_KEYS then
      access_by_key, key_count = {}, 0
    end
    access_by_key[key], key_count = is_write and "write" or "read", key_count + 1
    local entry = is_write and { written = key } or { read = key, digest = compute_digest(path) }
    if is_write or entry.digest ~= nil then
      journal:add_metadata(entry)
    end
  end
  for _, path in ipairs(self.written_paths) do
    record_access(path, true)
  end
  file_access.set_listener(record_access)
end

--- Stops adding entries. It must precede closing the journal, since the process goes on to write other files.
function data_files.stop_observing()
  file_access.set_listener(nil)
end

--- Computes the digests of the files that the policy read while it loaded.
---@param policy_path string the policy file, whose digest the journal has already
---@return moonsieve.DataFiles
function data_files.new(policy_path)
  local directory = system.realpath(files.get_directory(policy_path)) .. "/"
  local read_paths, written_paths = file_access.get_paths()
  local self =
    setmetatable({ directory = directory, digests_by_key = json.object(), written_paths = written_paths }, DataFiles)
  for _, path in ipairs(read_paths) do
    self.digests_by_key[self:to_key(path)] = path ~= policy_path and compute_digest(path) or nil
  end
  return self
end

return data_files
