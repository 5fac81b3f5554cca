--- Tracks the farthest position at which a match failed, which lpeg does not report. A match cannot yield, so one
--- record serves every coroutine.
local lpeg = require("lpeg")

local error_position = {}

local farthest, expected = 0, {}

--- Clears the record before a match.
function error_position.reset()
  farthest, expected = 0, {}
end

--- Records that `expected_text` was expected at `position`.
---@param position integer
---@param expected_text string
function error_position.record_failure(position, expected_text)
  if position > farthest then
    farthest, expected = position, {}
  end
  if position == farthest and not expected[expected_text] then
    expected[#expected + 1], expected[expected_text] = expected_text, true
  end
end

--- Returns a pattern that always fails, and records that `expected_text` was expected where it was tried.
---@param expected_text string
---@return userdata
function error_position.create_failure_pattern(expected_text)
  local note = lpeg.P(function(_, position)
    error_position.record_failure(position, expected_text)
    return false
  end)
  -- The character after it is never reached. It tells lpeg that this consumes input, so that it may be in a loop.
  return note * lpeg.P(1)
end

--- Returns the farthest recorded position, and what was expected there.
---@return integer position from 1; 0 when nothing was noted
---@return string expected
function error_position.get_farthest_failure()
  return farthest, table.concat(expected, " or ")
end

return error_position
