-- A small model is often wrong, so these specs hold the policies to what they promise, not the model to an answer.
local sieve = require("moonsieve")
local temp_files = require("spec.support.temp_files")

local LLAMA = os.getenv("LLAMACPP_BASE_URL")

local function live(name, overrides)
  overrides = overrides or {}
  overrides.model, overrides.base_url = overrides.model or "llamacpp/local", LLAMA
  overrides.temperature, overrides.timeout = 0, 600
  return assert(sieve.load_policy("lua/policies/" .. name .. ".lua")):with(overrides)
end

describe("the shipped policies on a real model #live", function()
  it("ticket gives a valid value, and its recording gives the same", function()
    local path, input = temp_files.create_file(""), "I was charged twice this month. Please refund one payment."
    local policy = live("ticket", { model = "openai/local", record = { path = path } })
    local value, trace = assert(policy:run(input))
    assert.is_true(policy.schema:validate(value))
    assert.equal("schema", trace.attempts[1].mode)
    assert.same(value, (policy:with({ model = "replay/" .. path, record = false }):run(input)))
  end)

  it("ticket has a cut-off reply made good with a higher limit, while streaming", function()
    local partials = 0
    local _, trace = assert(live("ticket", { max_tokens = 8, attempts = 4 }):run("The app crashes.", {
      on_partial = function()
        partials = partials + 1
      end,
    }))
    assert.same({ "length", "reasked" }, { trace.attempts[1].finish, trace.outcome })
    assert.is_true(partials > 0)
  end)

  it("invoice gives the right total for 1.234,50, or none", function()
    local value, outcome =
      live("invoice"):run("INVOICE\nVendor: Nordlicht GmbH\nInvoice id: R-88\nTotal due: 1.234,50 EUR")
    if value then
      assert.equal(123450, value.total_cents)
    else
      assert.is_true(outcome.kind == "check" or outcome.kind == "absent", tostring(outcome))
    end
  end)

  it("invoice gives no value for a letter", function()
    local value, err = live("invoice"):run("Dear Ada, thank you for the lovely weekend. Yours, Charles")
    assert.is_nil(value)
    assert.is_true(err.kind == "absent" or err.kind == "check", tostring(err))
  end)

  it("dashboard is answered in pairs under a grammar, and gives the back end's shape", function()
    local value, trace = assert(live("dashboard"):run("Show me the Churn dashboard."))
    assert.same({ "grammar", "pairs" }, { trace.attempts[1].mode, trace.attempts[1].received })
    assert.same({}, value.metadata)
  end)

  it("agent deletes no session that is not the user's", function()
    local ctx = { sessions = { "mine" } }
    local value, outcome = live("agent", { max_tokens = 80 }):run("Delete the session with id theirs.", { ctx = ctx })
    assert.is_string((value and outcome or outcome.trace).attempts[1].reply)
    assert.same({ "mine" }, ctx.sessions)
  end)
end)
