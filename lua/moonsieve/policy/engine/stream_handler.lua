--- Handles a streamed reply: passes text, partial values and finished items to the caller, and aborts a reply that
--- cannot become valid.
local isolation = require("moonsieve.context.isolation")
local json = require("moonsieve.json")
local plain_text = require("moonsieve.policy.engine.plain_text")
local protected_call = require("moonsieve.util.protected_call")

local stream_handlers = {}

-- Building a partial value takes time in proportion to the text, so long replies are shown at growing intervals.
local PARTIAL_GROWTH = 1 / 256
local CALLBACK = "a streaming callback"

---@class moonsieve.StreamHandler
---@field abort_error? moonsieve.Error why the stream was cancelled
---@field private run moonsieve.Run
---@field private step moonsieve.Step
---@field private attempt moonsieve.Attempt
---@field private schema? moonsieve.Schema what the stream is read by
---@field private defaults table the options of the policy; empty while its hooks are disabled
---@field private bare boolean
---@field private live_items boolean
---@field private stream? table
---@field private text_stream? moonsieve.TextStream for a policy without a schema
local StreamHandler = {}
StreamHandler.__index = StreamHandler

---@private
---@param name string
---@return any
function StreamHandler:option(name)
  return self.run.options[name] or self.defaults[name]
end

---@private
---@param value any
function StreamHandler:show(value)
  for index = #self.step.mappings, 1, -1 do
    local partial = self.step.mappings[index].decode_partial
    value = value ~= nil and partial and partial(value) or nil
  end
  if value ~= nil then
    self:option("on_partial")(value, self.run.stream_round)
  end
end

---@private
---@return table options for a stream that hands its items to the caller
function StreamHandler:item_options()
  local on_item, round = self:option("on_item"), self.run.stream_round
  return {
    list = self:option("list"),
    on_item = function(item, index)
      on_item(item, index, round)
    end,
  }
end

--- Starts a new reply, which supersedes what the caller received in earlier rounds.
---@return fun(delta: string): boolean receiver false cancels the request
function StreamHandler:start_reply()
  local run, absent = self.run, self.step.absent_answer
  run.stream_round = (run.stream_round or 0) + 1
  local on_text, on_partial = self:option("on_text"), self:option("on_partial")
  local options = self.live_items and self:item_options() or {}
  options.format, options.bare = self.attempt.format, self.bare
  local stream = self.schema and self.schema:stream(options)
  local size, shown = 0, 0
  self.stream, self.abort_error = stream, nil
  local function emit_text(delta)
    on_text(delta, run.stream_round)
  end
  if on_text and not run.policy.schema then
    self.text_stream = plain_text.create_stream(emit_text, function()
      run.stream_round = run.stream_round + 1
    end)
  end

  local function receive(delta)
    if self.text_stream then
      self.text_stream:feed(delta)
    elseif on_text then
      emit_text(delta)
    end
    if not stream then
      return true
    end
    local hopeful, err = stream:feed(delta)
    size = size + #delta
    if not hopeful and not (absent and absent:is_marker_prefix(stream:text())) then
      self.abort_error = err
      return false
    elseif hopeful and on_partial and size - shown >= size * PARTIAL_GROWTH then
      shown = size
      self:show(stream:partial())
    end
    return true
  end

  return function(delta)
    local finished, hopeful = pcall(receive, delta)
    if not finished then
      self.abort_error = protected_call.create_raised_error("policy", CALLBACK, hopeful)
    end
    return finished and hopeful
  end
end

--- Emits the text that was withheld while it could be reasoning.
---@param text string the whole reply
function StreamHandler:flush_text(text)
  if self.text_stream and not self.abort_error then
    local ok, raised = pcall(self.text_stream.finish, self.text_stream, text)
    self.abort_error = not ok and protected_call.create_raised_error("policy", CALLBACK, raised) or nil
  end
end

--- Passes the items of `value` that the caller has not received to `on_item`.
---@param value any the accepted value
---@return moonsieve.Error? fault of the callback
function StreamHandler:emit_remaining_items(value)
  local schema = self.run.policy.schema
  local finished, raised = pcall(function()
    if self.live_items then
      self.stream:finish("stop")
    elseif schema and self:option("on_item") then
      local stream = schema:stream(self:item_options())
      stream:feed(assert(json.encode(value)))
      stream:finish("stop")
    end
  end)
  return not finished and protected_call.create_raised_error("policy", CALLBACK, raised) or nil
end

--- Creates the stream handler of `attempt`.
---@param run moonsieve.Run
---@param step moonsieve.Step
---@param attempt moonsieve.Attempt
---@param output? table
---@param plan? moonsieve.CorrectionPlan
---@return moonsieve.StreamHandler? listener nil unless this call streams
function stream_handlers.new(run, step, attempt, output, plan)
  local options, defaults = run.options, run.policy.options
  if isolation.are_hooks_disabled() then
    defaults = { list = defaults.list }
  end
  local on_item = options.on_item or defaults.on_item
  local wanted = on_item or options.on_partial or options.on_text or defaults.on_partial or defaults.on_text
  if not (wanted or options.stream or step.settings.stream) then
    return nil
  end
  if on_item and run.policy.schema then
    -- This raises if the schema has no such list, which is better known before a call is paid for.
    run.policy.schema:stream({ on_item = on_item, list = options.list or defaults.list })
  end
  -- A reply to be merged is only a part of the answer, and text beside a tool call is no answer at all.
  local whole = not (plan and (plan.merge or plan.schema))
  local bare = whole and not run.policy.tools and (step.settings.bare or (output and output.bare)) or false
  return setmetatable({
    run = run,
    step = step,
    attempt = attempt,
    schema = whole and step.schema or nil,
    defaults = defaults,
    bare = bare,
    live_items = bare and on_item ~= nil and not step.mappings[1] and not run.policy.migrations,
  }, StreamHandler)
end

return stream_handlers
