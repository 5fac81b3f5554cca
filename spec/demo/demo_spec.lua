local sieve = require("moonsieve")
local temp_files = require("spec.support.temp_files")

describe("the demo's recording", function()
  it("still answers the ticket policy, and shows a correction", function()
    local policy =
      assert(sieve.load_policy("lua/policies/ticket.lua")):with({ model = "replay/spec/demo/ticket.jsonl" })
    local value, trace = assert(policy:run(temp_files.read("spec/demo/ticket.txt"):match("^.*%S")))
    assert.same({ "billing", "low", "reasked" }, { value.category, value.priority, trace.outcome })
    assert.equal("invalid", trace.attempts[1].error.kind)
  end)
end)
