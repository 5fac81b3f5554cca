local system = require("moonsieve.system")
local transport = require("moonsieve.transport")

describe("tasks", function()
  it("start at once, interleave, and give their results", function()
    local order, gate = {}, transport.signal()
    local task = transport.spawn(function(name)
      order[#order + 1] = name
      gate:wait()
      order[#order + 1] = "woken"
      return nil, "second"
    end, "started")
    order[#order + 1] = "spawned"
    assert.is_false(task.done)
    gate:notify()
    assert.same({ nil, "second" }, { task:wait() })
    assert.same({ "started", "spawned", "woken" }, order)
  end)

  it("wake from sleep in the order of their deadlines", function()
    local order, all, start = {}, {}, transport.now() + 0.02
    for index, offset in ipairs({ 3, 1, 2 }) do
      all[index] = transport.spawn(function()
        transport.signal():wait(start + offset / 1000)
        order[#order + 1] = offset
      end)
    end
    all[1]:wait()
    assert.same({ 1, 2, 3 }, order)
    assert.is_true(transport.now() >= start)
  end)

  it("raise their error where they are awaited", function()
    local task = transport.spawn(function()
      transport.sleep(0)
      error("broken", 0)
    end)
    assert.same({ false, "broken" }, { pcall(task.wait, task) })
  end)

  it("are cancelled with their children, now and for later waits", function()
    local task = transport.spawn(function()
      local _, child_err = transport.spawn(transport.sleep, 1000):wait()
      local _, later_err = transport.sleep(1000)
      return child_err.kind, later_err.kind
    end)
    task:cancel()
    assert.same({ "cancelled", "cancelled" }, { task:wait() })
  end)

  it("leave the yields of a user's coroutine alone, in a task too", function()
    local function count()
      local numbers = coroutine.wrap(function()
        for number = 1, 2 do
          transport.sleep(0.001)
          coroutine.yield(number)
        end
      end)
      return numbers() + numbers()
    end
    local first, second = transport.spawn(count), transport.spawn(count)
    assert.same({ 3, 3, 3 }, { count(), first:wait(), (second:wait()) })
  end)

  it("can wait inside a callback from C", function()
    local task = transport.spawn(string.gsub, "a", ".", function()
      return transport.sleep(0.001) and "b"
    end)
    assert.equal("b", (task:wait()))
  end)

  it("report a deadlock", function()
    assert.error_matches(function()
      transport.signal():wait()
    end, "none can go on")
  end)

  it("run in the background until drained, which raises their error", function()
    local done = false
    transport.background(function(seconds)
      done = transport.sleep(seconds)
      error("late", 0)
    end, 0.001)
    assert.is_false(done)
    assert.same({ false, "late" }, { pcall(transport.drain) })
    assert.is_true(done)
  end)

  it("stop at Ctrl-C inside `interruptible`, and work again after it", function()
    local own, other = transport.interruptible(function()
      local task = transport.spawn(transport.sleep, 1000)
      local killer = assert(io.popen("sleep 0.05; kill -INT " .. system.getpid()))
      local _, err = transport.sleep(1000)
      killer:close()
      return err, select(2, task:wait())
    end)
    assert.same({ "cancelled", "cancelled" }, { own.kind, other.kind })
    assert.is_true(transport.sleep(0.001))
  end)
end)
