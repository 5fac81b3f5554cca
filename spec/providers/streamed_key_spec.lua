local json = require("moonsieve.json")
local provider_fixture = require("spec.support.provider_fixture")
local providers = require("moonsieve.providers")
local scripted_server = require("spec.support.servers.scripted_server")

describe("a streamed reply", function()
  local server = scripted_server.start_for_block()

  local function stream_text(text, delta_size)
    local events, deltas = {}, {}
    for position = 1, #text, delta_size do
      local delta = { content = text:sub(position, position + delta_size - 1) }
      events[#events + 1] = json.encode({ choices = { { index = 0, delta = delta } } })
    end
    events[#events + 1] = '{"choices":[{"index":0,"delta":{},"finish_reason":"stop"}]}'
    events[#events + 1] = "[DONE]"
    server:set_script({ provider_fixture.build_sse_response(events) })
    local model =
      assert(providers.resolve_model("openai/m", { base_url = server.url, api_key = provider_fixture.API_KEY }))
    local reply, err = model:call({
      messages = provider_fixture.TEXT_MESSAGES,
      on_text = function(delta)
        deltas[#deltas + 1] = delta
      end,
    })
    return table.concat(deltas), reply, err
  end

  for _, delta_size in ipairs({ 1, 5, 100 }) do
    it(("gives a callback no part of the API key, in deltas of %d bytes"):format(delta_size), function()
      local streamed, _, err = stream_text("The key is " .. provider_fixture.API_KEY .. ", truly", delta_size)
      assert.same({ "The key is ", "bad_response" }, { streamed, err.reason })
    end)
  end

  for _, text in ipairs({ "asks sk-sp and sk-s", "another key: sk-spec-0123-unrelated, and more text after it" }) do
    it("gives a callback all of " .. text, function()
      local streamed, reply = stream_text(text, 3)
      assert.same({ text, text }, { streamed, reply.text })
    end)
  end
end)
