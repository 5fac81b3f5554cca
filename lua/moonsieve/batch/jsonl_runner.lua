--- Runs a batch from a JSON Lines file, and writes one output line for each input line.
local batches = require("moonsieve.batch")
local context = require("moonsieve.context")
local data_files = require("moonsieve.batch.data_files")
local digest = require("moonsieve.digest")
local digits = require("moonsieve.json.digits")
local errors = require("moonsieve.util.errors")
local files = require("moonsieve.util.files")
local json = require("moonsieve.json")
local resume = require("moonsieve.batch.resume")
local system = require("moonsieve.system")

local jsonl_runners = {}

-- The result of a line whose process ends before the line does.
local INTERRUPTED = errors.new("cancelled", "the batch ended after this line had started a tool handler")

---@alias moonsieve.LineIterator fun(): integer?, string?

---@param number integer
---@param err moonsieve.Error
---@return string
local function error_line(number, err)
  local fields = { kind = err.kind, message = err.message, issues = json.array(json.copy(err.issues)) }
  local text = json.encode(json.object(fields, { "kind", "message", "issues" })) or json.encode({ kind = err.kind })
  return ('{"line":%d,"error":%s}'):format(number, text)
end

--- Whether a later start should run the line again: its failure says nothing about its input.
---@param err moonsieve.Error?
---@return boolean
local function is_passing(err)
  return err ~= nil and (err.kind == "transport" or err.kind == "cancelled" or is_passing(err.cause))
end

--- Equal only for batches that would give a line the same treatment.
---@param policy moonsieve.Policy|table
---@param ctx any
---@return string
local function policy_digest(policy, ctx)
  -- Version 1 journals have the digest of `ctx` with its numbers as doubles.
  local ctx_text = ctx ~= nil and json.encode((json.decode(assert(json.encode(ctx)), { ordered = true })))
  local sum = digest.new():add(policy.source_digest or ""):add(ctx_text or "")
  for _, arm in ipairs({ policy.baseline or policy, policy.candidate }) do
    local options = arm.options
    sum:add(arm.schema and assert(json.encode(arm.schema:bundle())) or "")
    for _, part in ipairs({ "prompt", "system", "vars", "examples" }) do
      sum:add(type(options[part]) ~= "function" and json.encode(options[part] or "") or "")
    end
    for _, step in ipairs(arm.steps) do
      sum
        :add(step.model .. "\n" .. step.format .. "\n")
        :add(step.mappings[1] and json.encode(step.schema:bundle()) or "")
    end
  end
  return sum:finish()
end

--- Reads the whole input once, so that a pipe can be compared with the last start's and a file cannot change midway.
---@param source moonsieve.LineIterator
---@return moonsieve.LineIterator? copy
---@return string|moonsieve.Error digest_or_error
---@return integer? count
local function spool(source)
  local file, message = io.tmpfile()
  local sum, count = digest.new(), 0
  for number, line in source do
    local entry = ("%d %d\n"):format(number, #line) .. line
    if file and not message then
      message = select(2, file:write(entry))
    end
    sum:add(entry)
    count = count + 1
  end
  if not file or message or not file:flush() then
    local err = errors.new("file", "cannot copy the input to a temporary file: " .. (message or "no space is left"))
    return nil, err
  end
  file:seek("set")
  return function()
    local number, size = (file:read("*l") or ""):match("(%d+) (%d+)")
    return tonumber(number or ""), size and file:read(tonumber(size))
  end,
    sum:finish(),
    count
end

---@class moonsieve.JsonlRunner
---@field total_count? integer lines of input, if known
---@field resumed_count integer lines that an earlier start finished
---@field written_count integer
---@field failed_count integer among those written
---@field retriable_count integer among those written: a later start would run them again
---@field tool_started_count integer written lines that stopped after a handler started; `retry_tools` reruns them
---@field private retry_tools? boolean
---@field private output_size integer bytes written
---@field private output_error? moonsieve.Error the first failed write; nothing is written after it
---@field private policy moonsieve.Policy
---@field private source moonsieve.LineIterator
---@field private output file*
---@field private running? moonsieve.Batch
---@field private journal? moonsieve.Journal
local JsonlRunner = {}
JsonlRunner.__index = JsonlRunner

--- A read that blocked on a slow pipe would starve the calls in flight, and hold back the lines that have finished.
---@package
---@param file file*
---@return boolean ready false if the batch stopped first
function JsonlRunner:await_input(file)
  while self.running and not system.can_read(file) do
    if not self.running:wait_briefly() then
      return false
    end
  end
  return true
end

--- A line's result from an earlier start, unless the line is to run.
---@private
---@param number integer
---@return moonsieve.BatchItem? item
---@return boolean? has_run_handler
function JsonlRunner:find_resumed(number)
  if not self.journal then
    return nil
  end
  local line, state = self.journal:find_line(number)
  if state == "finished" or (state == "tools" and not self.retry_tools) then
    return { done = true, line = line, state = state }
  end
  return nil, state == "tools"
end

--- Sets an item's line of output. With a journal, the output gets only the lines that the journal has.
---@private
---@param item moonsieve.BatchItem
---@param line string
---@param state moonsieve.LineState
---@return moonsieve.Error?
function JsonlRunner:set_line(item, line, state)
  local err = self.journal and self.journal:add_line(line, state)
  item.line, item.state = not err and line or nil, state
  return err
end

--- Records, before a line's first handler starts, that the line must not run again.
---@private
---@param item moonsieve.BatchItem
---@return moonsieve.Error?
function JsonlRunner:mark_handler_start(item)
  if not self.journal or item.state then
    return nil
  elseif not item.has_run_handler then
    item.has_run_handler = true
    self.journal:add_line(error_line(item.number, INTERRUPTED), "tools")
  end
  return self.journal.error
end

--- For a handler in a coroutine of the policy's own, whose line is unknown: it may be any line under way.
---@private
---@return moonsieve.Error?
function JsonlRunner:mark_running_lines()
  local err
  for _, item in pairs(self.running.pending_items) do
    err = item ~= self.running.next_item and self:mark_handler_start(item) or err
  end
  return err
end

---@private
---@return moonsieve.BatchItem?
function JsonlRunner:take()
  local number, text = self.source()
  if not (number and text) then
    return nil
  end
  local resumed, has_run_handler = self:find_resumed(number)
  if resumed then
    return resumed
  end
  local input, err = digits.decode(text, { ordered = true })
  if input == nil or input == json.null then
    local cause = text:find("^%s*[[{]%s*$") and "this begins a value of several lines" or err and err.message
    local message = "a line must be a JSON string, object or list: " .. (cause or "found null")
    local item = { done = true }
    self:set_line(item, error_line(number, errors.new("input", message)), "finished")
    return item
  end
  local item = { number = number, input = json.is_number(input) and text or input, has_run_handler = has_run_handler }
  item.context = {
    before_handler = function()
      return self:mark_handler_start(item)
    end,
  }
  return item
end

--- Turns a finished run into its line, and lets go of the rest.
---@private
---@param item moonsieve.BatchItem
---@return moonsieve.Error?
function JsonlRunner:finish(item)
  local trace, text, err = assert(item.trace), nil, item.error
  if not err then
    text, err = json.encode(item.value, { schema = self.policy.schema })
  end
  local line = err and error_line(item.number, err)
    or ('{"line":%d,"value":%s%s}'):format(item.number, text, trace.fallback and ',"fallback":true' or "")
  local state = not is_passing(trace.error) and "finished" or item.has_run_handler and "tools" or "retry"
  item.input, item.value, item.error, item.trace = nil, nil, nil, nil
  return self:set_line(item, line, state) or trace.record_error
end

---@private
---@param item moonsieve.BatchItem
---@return moonsieve.Error?
function JsonlRunner:write(item)
  if self.output_error or not item.line then
    return self.output_error or self.journal.error
  end
  local written, message = self.output:write(item.line .. "\n")
  if written then
    written, message = self.output:flush()
  end
  self.written_count, self.output_size = self.written_count + 1, self.output_size + #item.line + 1
  self.failed_count = self.failed_count + (item.line:find('^{"line":%d+,"error"') and 1 or 0)
  self.retriable_count = self.retriable_count + (item.state == "retry" and 1 or 0)
  self.tool_started_count = self.tool_started_count + (item.state == "tools" and 1 or 0)
  self.output_error = not written and errors.new("file", "cannot write the output: " .. tostring(message)) or nil
  return self.output_error
end

--- Runs the batch, and closes its files.
---@param options table `batches.OPTIONS` and `on_wait`
---@param on_line fun() called after each line of output
---@return moonsieve.BatchSummary
function JsonlRunner:run(options, on_line)
  local hooks = setmetatable({
    on_finish = function(item)
      return self:finish(item)
    end,
    on_item = function(item)
      local err = self:write(item)
      on_line()
      return err
    end,
  }, { __index = options })
  context.set_default_values({
    before_handler = function()
      return self:mark_running_lines()
    end,
  })
  local summary = batches.run_items(self.policy, function(running)
    self.running = running
    return self:take()
  end, hooks)
  if self.journal then
    -- After a stop, the output still has every line that has been paid for.
    for number in self.source do
      local resumed = self:find_resumed(number)
      summary.stopped = resumed and self:write(resumed) or summary.stopped
    end
    local synced, message = system.fsync(self.output)
    summary.stopped = summary.stopped
      or (not synced and errors.new("file", "cannot write the output: " .. message) or nil)
    data_files.stop_observing()
    self.journal:close(synced and not self.output_error and self.output_size or nil)
    self.output:close()
  end
  return summary
end

--- Counts the non-blank lines of `path`.
---@param path string
---@return integer? count nil unless the file can be read twice
function jsonl_runners.count_lines(path)
  local status, count = path ~= "-" and system.stat(path), 0
  local source = status and status.type == "file" and files.iterate_lines(path)
  if not source then
    return nil
  end
  for _ in source do
    count = count + 1
  end
  return count
end

--- Prepares a batch over the file `path`. With `output` it resumes from that file; without, it writes to standard
--- output.
---@param policy moonsieve.Policy
---@param path string
---@param output? string
---@param options { ctx?: any, retry_tools?: boolean, allow_changed_files?: boolean, on_message: fun(message: string) }
---@return moonsieve.JsonlRunner?, moonsieve.Error?
function jsonl_runners.open(policy, path, output, options)
  local job = {
    policy = policy,
    output = io.stdout,
    resumed_count = 0,
    written_count = 0,
    failed_count = 0,
    retriable_count = 0,
    tool_started_count = 0,
  }
  job.output_size = 0
  local source, unreadable = files.iterate_lines(path, nil, function(file)
    return JsonlRunner.await_input(job, file)
  end)
  if not source then
    return nil, unreadable
  end
  job.source = source
  if output then
    local copy, input_digest, total = spool(source)
    if not copy then
      return nil, input_digest --[[@as moonsieve.Error]]
    end
    ---@cast input_digest string
    local file, journal = resume.open_output(output, {
      identity = { policy = policy_digest(policy, options.ctx), input = input_digest },
      data_files = data_files.new(policy.path),
      has_tools = (policy["baseline"] or policy).tools ~= nil,
      allow_changed_files = options.allow_changed_files,
      on_message = options.on_message,
    })
    if not file then
      return nil, journal --[[@as moonsieve.Error]]
    end
    job.source, job.total_count, job.journal, job.output, job.retry_tools =
      copy, total, journal, file, options.retry_tools
    job.resumed_count = journal.line_counts.finished + (options.retry_tools and 0 or journal.line_counts.tools)
  end
  return setmetatable(job, JsonlRunner), nil
end

return jsonl_runners
