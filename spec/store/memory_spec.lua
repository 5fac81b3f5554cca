local stores = require("moonsieve.store")

describe("the memory store", function()
  local now, store

  before_each(function()
    now = 0
    store = stores.create_memory_store(function()
      return now
    end)
  end)

  it("keeps a value until its time is up", function()
    store:set("short", "a", 1.5)
    store:set("lasting", "b")
    now = 1.4
    assert.equal("a", store:get("short"))
    now = 1.5
    assert.is_nil(store:get("short"))
    assert.equal("b", store:get("lasting"))
  end)

  it("adds only a key that is missing", function()
    assert.is_true(store:add("key", 1, 1))
    assert.is_false(store:add("key", 2, 1))
    store:delete("key")
    assert.is_true(store:add("key", 3))
    assert.equal(3, store:get("key"))
  end)

  it("counts from zero, and keeps a counter's first expiry", function()
    assert.equal(2, store:incr("count", 2, 10))
    now = 9
    assert.equal(5, store:incr("count", 3, 10))
    now = 10
    assert.equal(1, store:incr("count", 1, 10))
  end)

  it("frees expired keys that nobody reads again", function()
    for window = 1, 5000 do
      now = window
      store:incr("window" .. window, 1, 1)
    end
    local held = 0
    for _ in pairs(store.values) do
      held = held + 1
    end
    assert.is_true(held < 600)
  end)
end)
