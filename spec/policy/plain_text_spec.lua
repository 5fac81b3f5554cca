local plain_text = require("moonsieve.policy.engine.plain_text")
local scripted_models = require("spec.support.scripted_model")
local sieve = require("moonsieve")

local t = sieve.types

local function create_agent(script, options)
  local model = scripted_models.new(script)
  options = options or {}
  options.model = model.id
  options.tools = sieve.tools({ { name = "lookup_customer", schema = "{}", handler = error } }, { authorize = error })
  return sieve.policy(options), model
end

-- Returns the run's value and trace, and the streamed text of each round.
local function run_streamed(script)
  local rounds = {}
  local value, trace = create_agent(script):run("x", {
    on_text = function(delta, round)
      rounds[round] = (rounds[round] or "") .. delta
    end,
  })
  return value, trace, rounds
end

describe("the answer of a policy without a schema", function()
  for description, case in pairs({
    ["a leading block"] = { "<think>\nThey ask for 2 + 2.\n</think>\n\nIt is 4.", "It is 4." },
    ["an empty block after a line break"] = { "\n<think></think> It is 4.", "It is 4." },
    ["two blocks"] = { "<thinking>a</thinking>\n<reflection>b</reflection>\nIt is 4.", "It is 4." },
    ["a block between paragraphs"] = { "Sure.\n<think>a</think>\nIt is 4.", "Sure.\nIt is 4." },
    ["a block between sentences"] = { "Sure.<think>a</think> It is 4.", "Sure. It is 4." },
    ["square tags"] = { "[THINK]a[/THINK]It is 4.", "It is 4." },
    ["a fenced block"] = { "```thinking\na\n```\nIt is 4.", "It is 4." },
    ["a heading in lenticular brackets"] = { "【思考】二加二。\n【答案】四。", "四。" },
    ["an analysis channel"] = {
      "<|channel|>analysis<|message|>Add.<|end|><|start|>assistant<|channel|>final<|message|>It is 4.",
      "It is 4.",
    },
  }) do
    it("leaves out " .. description .. ", also when streamed", function()
      local value, trace, rounds = run_streamed({ case[1] })
      assert.same({ case[2], { case[2] } }, { value, rounds })
      assert.same({ "repaired", "reasoning" }, { trace.outcome, trace.repairs[1].kind })
    end)
  end

  it("leaves out what precedes an unopened closing tag, and starts a new streaming round there", function()
    local value, _, rounds = run_streamed({ "They ask for 2 + 2.\n</think>\n\nIt is 4." })
    assert.same({ "It is 4.", "It is 4." }, { value, rounds[2] })
  end)

  it("keeps the indentation of its first line", function()
    assert.equal("    return 4", (create_agent({ "<think>a</think>\n\n    return 4" }):run("x")))
  end)

  for description, text in pairs({
    ["whitespace and comparisons"] = "\n  a < b, and [1] > c `d` ~ e\n",
    ["tags named in a sentence"] = "Some models put reasoning in <think> and </think> tags.",
    ["tags in inline code"] = "Strip `<think>...</think>` first.",
    ["a block in a code fence"] = "Like this:\n```xml\n<think>\na\n</think>\n```\nThat is all.",
    ["a requested element"] = "<verdict>no</verdict>\n<reason>It expired.</reason>",
    ["a leading draft"] = "<draft>Dear Ada,</draft>\nShall I send it?",
  }) do
    it("keeps " .. description .. " unchanged, also when streamed", function()
      local value, trace, rounds = run_streamed({ text })
      assert.same({ text, "valid", { text } }, { value, trace.outcome, rounds })
    end)
  end

  for reply, kind in pairs({ ["<think>It may be 4"] = "truncated", ["<think>It is 4.</think>\n"] = "no_answer" }) do
    it(("is asked for again after a reply of reasoning alone (%s)"):format(kind), function()
      local value, trace, rounds = run_streamed({ reply, "It is 4." })
      assert.same({ "It is 4.", kind, { [2] = "It is 4." } }, { value, trace.attempts[1].error.kind, rounds })
    end)
  end

  it("is streamed before the reply ends", function()
    local deltas = {}
    local stream = plain_text.create_stream(function(delta)
      table.insert(deltas, delta)
    end, error)
    for _, delta in ipairs({ "<thi", "nk>a</th", "ink>\n", "That’s ", "a." }) do
      stream:feed(delta)
    end
    assert.same({ "That’s ", "a." }, deltas)
  end)

  it("is the same for every division of the reply into chunks", function()
    local TOKENS =
      { "<think>", "</think>", "\n", " ", "word", ".", "```", "<", "`", "é", "<reason>", "assistantfinal" }
    math.randomseed(14)
    for _ = 1, 2000 do
      local tokens, streamed = {}, ""
      for index = 1, math.random(12) do
        tokens[index] = TOKENS[math.random(#TOKENS)]
      end
      local reply, position = table.concat(tokens), 1
      local stream = plain_text.create_stream(function(delta)
        streamed = streamed .. delta
      end, function()
        streamed = ""
      end)
      while position <= #reply do
        local size = math.random(6)
        stream:feed(reply:sub(position, position + size - 1))
        position = position + size
      end
      stream:finish(reply)
      local expected = plain_text.remove_reasoning(reply)
      assert.equal(expected:find("%S") and expected or "", streamed, reply)
    end
  end)
end)

describe("a tool call that is written as text", function()
  local CALL = '{"name":"lookup_customer","arguments":{"id":7}}'
  local OPEN_SCHEMA = '{"type":"object","properties":{"name":{"type":"string"},"id":{"type":"integer"}}}'

  for description, reply in pairs({
    ["tags"] = "<tool_call>" .. CALL .. "</tool_call>",
    ["an unclosed tag after prose"] = 'One moment.\n<tool_call>\n{"name":"lookup_customer"',
    ["tags with an unknown tool"] = '<tool_call>{"name":"search"}</tool_call>',
    ["tags with key and value elements"] = "<tool_call>lookup_customer\n<arg_key>id</arg_key><arg_value>7</arg_value>",
    ["bare JSON"] = CALL,
    ["bare JSON without arguments"] = '{"name": "lookup_customer"}',
    ["bare JSON with an unknown tool"] = '{"name":"search","parameters":{"id":7}}',
    ["fenced JSON after reasoning"] = "<think>Look it up.</think>\n```json\n" .. CALL .. "\n```",
    ["a Python literal"] = "I will run {'tool': 'lookup_customer', 'args': {'id': 7}}",
    ["an API message"] = '{"tool_calls":[{"function":{"arguments":"{}","name":"lookup_customer"}}]}',
    ["an object under the tool's name"] = '{"lookup_customer": {"id": 7}}',
    ["a control token"] = '[TOOL_CALLS]lookup_customer[ARGS]{"id":7}',
    ["full-width tokens"] = '<｜tool▁calls▁begin｜><｜tool▁call▁begin｜>lookup_customer<｜tool▁sep｜>{"id":7}',
    ["a function element"] = '<function=lookup_customer>{"id":7}</function>',
    ["an invoke element"] = '<invoke name="lookup_customer"><parameter name="id">7</parameter></invoke>',
    ["a channel"] = '<|channel|>commentary to=functions.lookup_customer <|constrain|>json<|message|>{"id":7}',
    ["a function call"] = 'lookup_customer({"id": 7})',
    ["a list of function calls"] = "[lookup_customer(id=7)]",
    ["an action"] = 'Thought: I need the customer.\nAction: lookup_customer\nAction Input: {"id": 7}',
  }) do
    for answer_type, schema in pairs({ typed = OPEN_SCHEMA, plain = false }) do
      it(("as %s is refused as a %s answer"):format(description, answer_type), function()
        local policy, model = create_agent({ reply, '{"name":"Ada"}' }, { schema = schema or nil })
        local value, trace = policy:run("x")
        assert.same(schema and { name = "Ada" } or '{"name":"Ada"}', value)
        assert.equal("no_answer", trace.attempts[1].error.kind)
        assert.matches("tool call as text", scripted_models.get_last_message(model.requests[2]))
      end)
    end
  end

  for description, case in pairs({
    ["prose that names the tool"] = { "I ran lookup_customer(id=7) and found Ada.\nlookup_customer() is quick." },
    ["prose that names the tag"] = { "Qwen writes calls in `<tool_call>` tags." },
    ["a call drafted in reasoning"] = { "<think><tool_call>" .. CALL .. "</tool_call></think>Ada." },
    ["markup inside a string"] = { sieve.json.encode({ name = "<tool_call>" .. CALL }), OPEN_SCHEMA },
    ["a field that names the tool"] = { '{"action":"lookup_customer"}', t.object({ action = t.string() }) },
    ["a schema that asks for a call"] = {
      CALL,
      t.object({ name = t.string(), arguments = t.object({ id = t.integer() }) }),
    },
  }) do
    it("is not seen in " .. description, function()
      assert.truthy((create_agent({ case[1] }, { schema = case[2], attempts = 1 }):run("x")))
    end)
  end
end)
