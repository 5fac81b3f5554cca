--- Draws a one-line progress bar on standard error, if that is a terminal.
local system = require("moonsieve.system")

local progress = {}

local REDRAW_SECONDS = 0.1
local BAR_WIDTH = 24
local CLEAR_LINE = "\r\27[K"

---@class moonsieve.Progress
---@field label string
---@field total? integer
---@field private visible boolean
---@field private started number
---@field private drawn number
---@field private skipped_count integer
local Progress = {}
Progress.__index = Progress

---@param seconds number
---@return string
local function clock(seconds)
  seconds = math.floor(seconds)
  return ("%d:%02d:%02d"):format(math.floor(seconds / 3600), math.floor(seconds / 60) % 60, seconds % 60)
end

--- Redraws the bar with `done_count` items finished, at a limited rate.
---@param done_count integer
---@param suffix? string shown after the figures
function Progress:update(done_count, suffix)
  local now = system.monotonic()
  if not self.visible or (now - self.drawn < REDRAW_SECONDS and done_count ~= self.total) then
    return
  end
  self.drawn = now
  local line, elapsed = self.label, now - self.started
  if self.total and self.total > 0 then
    local filled = math.floor(BAR_WIDTH * math.min(1, done_count / self.total))
    line = ("%s [%s%s] %d/%d"):format(line, ("#"):rep(filled), ("-"):rep(BAR_WIDTH - filled), done_count, self.total)
    if done_count > self.skipped_count and done_count < self.total then
      line = ("%s  %s left"):format(
        line,
        clock(elapsed / (done_count - self.skipped_count) * (self.total - done_count))
      )
    end
  else
    line = ("%s %d  %s"):format(line, done_count, clock(elapsed))
  end
  line = suffix and line .. "  " .. suffix or line
  io.stderr:write(CLEAR_LINE, line:sub(1, math.max(20, system.terminal_width(io.stderr) or 80) - 1))
end

--- Erases the bar, so that other output starts on a clean line. A later update draws it again.
function Progress:finish()
  if self.visible then
    io.stderr:write(CLEAR_LINE)
  end
end

--- Creates a progress bar.
---@param options { label: string, total?: integer, skipped_count?: integer } skipped items take no time
---@return moonsieve.Progress
function progress.new(options)
  return setmetatable({
    label = options.label,
    total = options.total,
    skipped_count = options.skipped_count or 0,
    visible = system.isatty(io.stderr),
    started = system.monotonic(),
    drawn = -math.huge,
  }, Progress)
end

return progress
