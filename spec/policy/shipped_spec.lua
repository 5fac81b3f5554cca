local scripted_models = require("spec.support.scripted_model")
local sieve = require("moonsieve")

local function shipped(name, script)
  local model = scripted_models.new(script)
  return assert(sieve.load_policy("lua/policies/" .. name .. ".lua")):with({ model = model.id }), model
end

describe("the shipped policy", function()
  it("ticket holds a reply to its limits", function()
    local policy = shipped("ticket", {})
    local function judge(summary, tags)
      return policy:judge(sieve.json.encode({ category = "bug", priority = "low", summary = summary, tags = tags }))
    end
    assert.truthy(judge(("é"):rep(200), { "a", "b", "c", "d", "e" }))
    assert.is_nil(judge(("é"):rep(201)) or judge("") or judge("x", { "a", "b", "c", "d", "e", "f" }))
  end)

  describe("invoice", function()
    local TEXT = "Müller GmbH\nRechnung R-2027/14 vom 5.3.2027\nGesamtbetrag: 1.234,50 EUR"
    local REPLY = '{"vendor": "Müller GmbH", "invoice_id": "R-2027/14", "total_cents": %s, "currency": "EUR"}'

    for _, total in ipairs({ "1234.50", '"123450"', '"1.234,50"', "1234", "123400" }) do
      it("has a total of " .. total .. " patched", function()
        local value, trace = shipped("invoice", { REPLY:format(total), '{"total_cents": 123450}' }):run(TEXT)
        assert.same(
          { 123450, "Müller GmbH", "patch" },
          { value.total_cents, value.vendor, trace.attempts[2].strategy }
        )
      end)
    end

    it("gives no value for a letter, even if the model invents one", function()
      local letter = "Dear Ada, thank you for the lovely weekend. Yours, Charles"
      assert.equal("absent", select(2, shipped("invoice", { '{"absent": true}' }):run(letter)).kind)
      assert.equal("check", select(2, shipped("invoice", { REPLY:format(123450) }):run(letter)).kind)
    end)
  end)

  it("dashboard goes from pairs to JSON, holds to its catalogue, and fills out the shape", function()
    local policy, model = shipped("dashboard", { "id:999 | title:Churn", '{"id": 102, "title": "Churn"}' })
    local value, trace = policy:run("Why do customers leave?")
    assert.equal('{"id":102,"metadata":{},"score":null,"tags":[],"title":"Churn"}', sieve.json.encode(value))
    assert.same({ "pairs", "json" }, { trace.attempts[1].format, trace.format })
    assert.matches("102.Churn.", scripted_models.get_request_text(model.requests[1]))
  end)

  it("agent acts only within its ctx", function()
    local calls = {
      { name = "delete_session", arguments = '{"session_id": "s-1"}' },
      { name = "delete_session", arguments = '{"session_id": "someone-elses"}' },
      { name = "query_dataset", arguments = '{"dataset": "orders", "status": "open"}' },
      { name = "query_dataset", arguments = '{"dataset": "payouts"}' },
      { name = "create_ticket", arguments = '{"title": "Broken", "priority": "low"}' },
    }
    local ctx = { sessions = { "s-1", "s-2" }, datasets = { "orders" } }
    local value, trace = shipped("agent", { { tool_calls = calls }, "Done." }):run("Do it all.", { ctx = ctx })
    local outcomes = {}
    for index, event in ipairs(trace.attempts[1].dispatches) do
      outcomes[index] = event.outcome
    end
    assert.same({ "Done.", { "ok", "denied", "ok", "denied", "ok" }, { "s-2" } }, { value, outcomes, ctx.sessions })
  end)
end)
