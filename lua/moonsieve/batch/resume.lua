--- Opens a batch's output and journal, and decides whether the batch resumes, starts again or is refused.
local errors = require("moonsieve.util.errors")
local journals = require("moonsieve.batch.journal")
local system = require("moonsieve.system")

local resume = {}

local EDITED =
  "%s was edited after the batch wrote it (line %d); move it away, and the same command restores it from %s"
local CHANGED_FILE = "%s has changed since the policy read it (--allow-changed-files keeps the finished lines anyway)"

---@class moonsieve.ResumeOptions
---@field identity { policy: string, input: string } digests
---@field data_files moonsieve.DataFiles
---@field has_tools boolean
---@field allow_changed_files? boolean
---@field on_message fun(message: string)

--- Raises an error of kind `file`.
---@param message string
local function raise_error(message, ...)
  error(errors.new("file", message:format(...)), 0)
end

--- Opens a file for appending and locks its inode, which holds for every name of the file.
---@param path string
---@param output string for the message
---@return file*
local function open_locked(path, output)
  local file, message = system.open_append(path)
  if not file then
    raise_error("cannot write %s: %s", path, message)
  elseif system.flock(file, "try") == false then
    file:close()
    raise_error("another batch is writing %s", output)
  end
  return file --[[@as file*]]
end

--- Returns OUTPUT.resume, or the journal of the file that `output` links to if only that exists.
---@param output string
---@return string
function resume.get_journal_path(output)
  local path, target = output .. ".resume", (system.realpath(output) or output) .. ".resume"
  return not system.stat(path) and system.stat(target) and target or path
end

--- Version 1 has no entry for a line that is to run again, so those are taken from the output. With tools, any of
--- them may have run a handler.
---@param journal moonsieve.Journal
---@param output string
---@param has_tools boolean
local function adopt_version_1_lines(journal, output, has_tools)
  for line in io.lines(output) do
    local number, field = line:match('^{"line":(%d+),"(%a+)":.*}$')
    local is_failure = field == "error" or (field and line:find(',"fallback":true}$'))
    if is_failure and not journal:find_line(assert(tonumber(number))) then
      local was_run = not line:find('^{"line":%d+,"error":{"kind":"input"')
      journal:add_line(line, has_tools and was_run and "tools" or "retry")
    end
  end
end

--- The output must be the journal's lines in order. A kill may have cut it short, and a stop leaves out unfinished
--- lines.
---@param journal moonsieve.Journal
---@param output string
---@return integer? line_number in the output, of the first difference
local function find_edit(journal, output)
  local size, offset, line_number, number = assert(system.stat(output)).size, 0, 0, 0
  for line in io.lines(output) do
    offset, line_number = offset + #line + 1, line_number + 1
    repeat
      number = number + 1
      local expected, state = journal:find_line(number)
      local is_match = expected and line == (offset > size and expected:sub(1, #line) or expected)
      if not is_match and (state == "finished" or number > journal.last_line_number) then
        return line_number
      end
    until is_match
  end
  local has_other_size = size > 0 and (offset < size or (journal.output_size or size) ~= size)
  return has_other_size and line_number + 1 or nil
end

--- Loads `journal` if it belongs to this batch.
---@param journal moonsieve.Journal
---@param options moonsieve.ResumeOptions
---@return string? reason why it does not
local function load_journal(journal, options)
  local reason = journal:load(options.identity)
  local changed = not reason and not options.allow_changed_files and options.data_files:find_changed(journal)
  return reason or (changed and CHANGED_FILE:format(changed) or nil)
end

---@param output string
---@param options moonsieve.ResumeOptions
---@param handles { output?: file*, journal?: moonsieve.Journal } gets each file as it is opened
local function open_files(output, options, handles)
  local path, status = resume.get_journal_path(output), system.stat(output)
  if status and status.type ~= "file" then
    raise_error("%s is not a regular file, so a batch could not resume from it", output)
  end
  -- A new output gets the default permissions, not those of `open_append`.
  local created = io.open(output, "ab")
  if created then
    created:close()
  end
  handles.output = open_locked(output, output)
  local has_journal = (system.stat(path) or { size = 0 }).size > 0
  if not has_journal and handles.output:seek("end") > 0 then
    raise_error("%s exists and has no %s to resume from; remove it or choose another output", output, path)
  end
  local journal = journals.new(path, open_locked(path, output))
  handles.journal = journal
  local reason = has_journal and load_journal(journal, options)
  if reason and status then
    raise_error("cannot resume %s: %s; remove %s to start again, or choose another output", output, reason, output)
  elseif reason then
    assert(os.rename(path, path .. ".old"))
    journal:close()
    handles.journal = nil
    journal = journals.new(path, open_locked(path, output))
    handles.journal = journal
    options.on_message(("starting again, because %s; the previous results are in %s.old"):format(reason, path))
  end
  if reason or not has_journal then
    return journal:add_header(options.identity, options.data_files.digests_by_key)
  end
  local is_version_1 = journal.version == 1
  if is_version_1 then
    adopt_version_1_lines(journal, output, options.has_tools)
    journal:add_metadata({ loaded = options.data_files.digests_by_key })
    journal:upgrade_header()
  end
  assert(not journal.error, journal.error)
  local line_number = find_edit(journal, output)
  if line_number then
    raise_error(EDITED, output, line_number, path)
  elseif not status then
    options.on_message(("restoring %s from its journal; remove %s to start again"):format(output, path))
  end
  assert(system.ftruncate(handles.output, 0))
  journal:add_metadata({
    output_size = false,
    loaded = options.allow_changed_files and options.data_files.digests_by_key or nil,
  })
end

--- Returns the output, emptied and locked, and its journal.
---@param output string
---@param options moonsieve.ResumeOptions
---@return file*? output_file
---@return moonsieve.Journal|moonsieve.Error journal_or_error
function resume.open_output(output, options)
  local handles = {}
  local ok, err = pcall(open_files, output, options, handles)
  if ok and not handles.journal.error then
    options.data_files:observe_runs(handles.journal)
    return handles.output, handles.journal
  end
  for _, handle in pairs(handles) do
    handle:close()
  end
  return nil, ok and handles.journal.error or errors.is_error(err) and err or errors.new("file", tostring(err))
end

return resume
