local curl = require("moonsieve.curl")

local function events_of(framing, text, size)
  local framer, events = curl.framer(framing), {}
  for at = 1, #text + size, size do
    framer:feed(at <= #text and text:sub(at, at + size - 1) or nil)
    for data, name in framer.next, framer do
      events[#events + 1] = name and name .. "=" .. data or data
    end
  end
  return events
end

describe("the framer", function()
  for _, case in ipairs({
    { "every line end", "sse", "data: a\n\ndata: b\r\n\r\ndata: c\r\r", { "a", "b", "c" } },
    { "repeated data lines", "sse", "data: a\ndata\ndata:  b\n\n", { "a\n\n b" } },
    { "names, for one event only", "sse", "event: x\ndata:1\n\nevent: y\n\ndata:2\n\n", { "x=1", "2" } },
    { "comments and unknown fields", "sse", ": ping\n\nid: 1\ndatabase: x\ndata: é\nretry: 5\n\n", { "é" } },
    { "a byte-order mark", "sse", "\239\187\191data: a\n\n", { "a" } },
    { "a last event without its blank line", "sse", "data: a\n\ndata: b", { "a", "b" } },
    { "bare JSON", "sse", 'data: a\n\n{\n "error": 1\n}\n', { "a", '{\n "error": 1\n}' } },
    { "an error field", "sse", "error: {}\n\n", { "error={}" } },
    { "lines", "lines", '{"a":1}\r\n\n{"b":2}\n3', { '{"a":1}', '{"b":2}', "3" } },
  }) do
    it("reads " .. case[1] .. " in chunks of any size", function()
      for size = 1, #case[3] do
        assert.same(case[4], events_of(case[2], case[3], size))
      end
    end)
  end
end)
