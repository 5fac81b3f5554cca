--- Renders a run's trace for the terminal: each reply, its error and the feedback that was sent.
local console = require("moonsieve.terminal.console")

local trace_renderer = {}

--- Indented, and without control characters: a reply must not be able to drive the terminal.
---@param text string
---@return string
local function block(text)
  return "    " .. console.sanitize_text(text:match("^.*%S") or ""):gsub("\n", "\n    ")
end

--- Formats the token `usage` and the `cost`.
---@param usage moonsieve.Usage
---@param cost? number
---@return string
function trace_renderer.format_usage(usage, cost)
  return ("%s%d tokens in, %d out%s"):format(
    usage.estimated and "about " or "",
    usage.input_tokens,
    usage.output_tokens,
    cost and (", cost %.6g"):format(cost) or ""
  )
end

---@param attempt moonsieve.Attempt
---@param add fun(style: string?, heading: string, text: string?)
local function describe_attempt(attempt, add)
  if attempt.reply and attempt.reply:find("%S") then
    add(nil, "  reply:", attempt.reply)
  end
  for index, call in ipairs(attempt.tool_calls or {}) do
    local event = attempt.dispatches and attempt.dispatches[index]
    add(nil, ("  tool call (%s):"):format(event and event.outcome or "not run"), call.name .. " " .. call.arguments)
  end
  for _, repair in ipairs(attempt.repairs) do
    add(nil, "  repaired:", repair.kind .. " " .. (repair.path or ""))
  end
  if attempt.error then
    add("red", ("  failed (%s):"):format(attempt.error.kind), attempt.error.message)
  elseif attempt.outcome ~= "tools" then
    add("green", "  valid")
  end
  if attempt.feedback then
    add("yellow", "  feedback sent to the model:", attempt.feedback)
  end
end

--- Renders `trace` and the traces of its nested runs.
---@param trace moonsieve.Trace
---@param file file* where it is to be shown
---@return string
function trace_renderer.render(trace, file)
  local parts = {}
  local function add(style, heading, text)
    parts[#parts + 1] = style and console.colorize(style, heading, file) or heading
    parts[#parts + 1] = text and block(text)
  end
  for number, attempt in ipairs(trace.attempts) do
    local retries = attempt.retries > 0 and (", %d transport retries"):format(attempt.retries) or ""
    add("bold", ("attempt %d: %s, %s%s"):format(number, attempt.model, attempt.format, retries))
    describe_attempt(attempt, add)
  end
  for _, child in ipairs(trace.children or {}) do
    add("bold", ("called %s:"):format(child.policy))
    parts[#parts + 1] = "    " .. trace_renderer.render(child, file):gsub("\n", "\n    ")
  end
  add(
    "bold",
    ("%s in %.2f s, %s"):format(trace.outcome, trace.seconds, trace_renderer.format_usage(trace.usage, trace.cost))
  )
  return table.concat(parts, "\n")
end

return trace_renderer
