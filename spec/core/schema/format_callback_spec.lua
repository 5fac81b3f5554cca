local sieve = require("moonsieve")

local SOURCE = '{"properties": {"a": {"format": "own"}, "b": {"const": 1}}, "additionalProperties": {"type": "null"}}'

--- A schema whose format empties `value`, and fills the freed memory with other text.
local function create_destructive_schema(value)
  local filler = {}
  local function destroy_value()
    for key in pairs(value) do
      value[key] = nil
    end
    collectgarbage()
    for index = 1, 200 do
      filler[index] = ("#"):rep(36) .. ("%04d"):format(index)
    end
    return #filler > 0
  end
  return assert(sieve.schema(SOURCE, { formats = { own = destroy_value } }))
end

local function create_value()
  return { a = "x", b = ("v"):rep(40), [("k"):rep(40)] = ("w"):rep(2 ^ 20) }
end

describe("a format callback", function()
  it("that changes the value does not change what validate sees", function()
    local value = create_value()
    local _, err = create_destructive_schema(value):validate(value)
    assert.matches("v+", err.issues[1].message:match('"(.*)"'))
    assert.equal("/" .. ("k"):rep(40), err.issues[2].path)
    assert.matches("wwww", err.issues[2].message)
  end)

  it("that changes the value does not change what a grammar's coercion sees", function()
    local value = create_value()
    local _, err = require("moonsieve.formats.custom.reply_rules").coerce_value(create_destructive_schema(value), value)
    assert.same(create_value(), err.unvalidated)
  end)

  it("cannot feed the stream that called it", function()
    local stream, message
    local function feed_stream()
      message = select(2, pcall(stream.feed, stream, (" "):rep(2 ^ 20)))
      return true
    end
    stream = assert(sieve.schema(SOURCE, { formats = { own = feed_stream } })):stream({ bare = true })
    assert.is_true(stream:feed('{"a": "x", "b": 1'))
    assert.matches("cannot use the stream that called it", message)
    assert.equal('{"a": "x", "b": 1', stream:text())
  end)
end)
