local sequential_test = require("moonsieve.rollout.sequential_test")
local stores = require("moonsieve.store")

local LIMIT = { threshold = 0.05, min_samples = 50 }

--- How many samples it takes to get a verdict, if `most` are enough.
local function samples_until_verdict(most, fails, limit)
  local store = stores.create_memory_store()
  for sample = 1, most do
    local verdict = sequential_test.add_sample(store, "r", limit or LIMIT, fails(sample))
    if verdict then
      return sample, verdict
    end
  end
end

local function at_random(share)
  return function()
    return math.random() < share
  end
end

local function between(first, last)
  return function(sample)
    return sample >= first and sample <= last
  end
end

describe("a failure rate", function()
  before_each(function()
    math.randomseed(7)
  end)

  it("is not judged before min_samples, even when every sample fails", function()
    assert.same({ 50, "50 of 50" }, { samples_until_verdict(100, at_random(1)) })
  end)

  it("is judged at min_samples when the failures came early", function()
    assert.same({ 50, "30 of 50" }, { samples_until_verdict(100, between(1, 30)) })
  end)

  it("gives no verdict on noise below or at the threshold", function()
    for _ = 1, 100 do
      assert.is_nil(samples_until_verdict(2000, at_random(0.04)))
    end
    assert.is_nil(samples_until_verdict(100000, at_random(0.05)))
  end)

  it("gives one as soon as the manual says", function()
    for _, case in ipairs({ { 0.3, 50 }, { 0.2, 70 }, { 0.1, 450 }, { 0.07, 2400 } }) do
      local needed = {}
      for trial = 1, 201 do
        needed[trial] = assert(samples_until_verdict(50000, at_random(case[1])))
      end
      table.sort(needed)
      assert.near(case[2], needed[101], case[2] * 0.25)
    end
  end)

  it("notices a fault after a long good start", function()
    local sample, verdict = samples_until_verdict(101000, between(100001, math.huge))
    assert.is_true(sample < 100100)
    assert.matches("^%d+ of the last %d+$", verdict)
  end)

  it("takes a threshold of 0 to allow no failure, and of 1 to allow all", function()
    assert.equal(70, (samples_until_verdict(100, between(70, 70), { threshold = 0, min_samples = 10 })))
    assert.is_nil(samples_until_verdict(100, at_random(1), { threshold = 1, min_samples = 10 }))
  end)
end)
