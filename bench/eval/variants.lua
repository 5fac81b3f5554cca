-- The five ways of asking that docs/evaluation.md compares. Each gets the same task, examples and two calls at most.
local sieve = require("moonsieve")
local json = sieve.json

local function example(input, reasoning, value)
  return { input = input, reasoning = reasoning, value = assert(json.decode(value, { ordered = true })) }
end

-- Fixed here, so that the tables can be made again when the shipped policies' wording changes.
local PROMPTS = { ticket = "Classify this support ticket.\n\n{{input}}", dashboard = "{{input}}" }

local EXAMPLES = {
  ticket = {
    example(
      "The checkout page shows an error and nobody can order.",
      "Something in the product is broken, and it blocks every customer.",
      '{"category":"bug","priority":"high","summary":"Checkout page fails"}'
    ),
    example(
      "Do you sell T-shirts with your mascot?",
      "This is a general question, not about payments, faults or new features.",
      '{"category":"other","priority":"low","summary":"Asks about T-shirts"}'
    ),
    example(
      "My invoice total is higher than the quote.",
      "The customer disputes an amount of money, which matters but blocks nobody.",
      '{"category":"billing","priority":"medium","summary":"Invoice exceeds quote"}'
    ),
    example(
      "It would be nice to pin messages.",
      "The customer asks for something that the product does not do yet.",
      '{"category":"feature_request","priority":"low","summary":"Wants pinned messages"}'
    ),
  },
  dashboard = {
    example(
      "Is the login page loading quickly?",
      "The question is about response times, which Latency covers.",
      '{"id":104,"title":"Latency"}'
    ),
    example(
      "What were our takings in December?",
      "The question is about income, which Revenue covers.",
      '{"id":101,"title":"Revenue"}'
    ),
    example(
      "What do our databases cost to run?",
      "The question is about spending on servers, which Cloud costs covers.",
      '{"id":107,"title":"Cloud costs"}'
    ),
  },
}

local function with_reasoning(object, reasoning)
  local result = json.object({ reasoning = reasoning }, { "reasoning" })
  for _, key in ipairs(json.keys(object)) do
    json.set(result, key, object[key])
  end
  return result
end

-- A policy writes its examples minified, and a model copies that, so the pretty ones are given as messages.
local function pretty_variant(policy, examples)
  local source = json.copy(policy.schema:bundle())
  source.properties = with_reasoning(source.properties, { type = "string" })
  table.insert(source.required, 1, "reasoning")
  local before, after = PROMPTS[policy.name]:match("^(.*){{input}}(.*)$")
  local plain = policy:with({ schema = source, examples = false, format = "json", instructions = "" })
  local opening = assert(plain:render("-"))[1]
  local system = (opening.role == "system" and opening.content .. "\n\n" or "") .. plain.schema:describe("json")
  return {
    name = "pretty JSON, reasoning",
    schema = source,
    examples = false,
    -- The schema's description goes where the policy puts it for the variants that have `examples`.
    instructions = "",
    system = function()
      return system
    end,
    steps = { { model = policy.steps[1].model, mode = "prompt" } },
    prompt = function(input)
      local messages = {}
      for _, shown in ipairs(examples) do
        local answer = json.encode(with_reasoning(shown.value, shown.reasoning), { indent = 2 })
        table.insert(messages, { role = "user", content = shown.input })
        table.insert(messages, { role = "assistant", content = answer })
      end
      table.insert(messages, { role = "user", content = before .. input .. after })
      return messages
    end,
  }
end

return function(policy)
  local model, examples = policy.steps[1].model, {}
  for index, shown in ipairs(EXAMPLES[policy.name]) do
    examples[index] = { input = shown.input, value = shown.value }
  end
  local function variant(name, ...)
    local steps = { ... }
    for _, step in ipairs(steps) do
      step.model, step.attempts = model, 2 / #steps
    end
    return { name = name, steps = steps, prompt = PROMPTS[policy.name], examples = examples }
  end
  local variants = {
    pretty_variant(policy, EXAMPLES[policy.name]),
    variant("JSON", { mode = "prompt" }),
    variant("native schema", { mode = "schema" }),
    variant("pairs, then JSON", { format = "pairs", mode = "prompt" }, { mode = "prompt" }),
    variant("pairs, grammar", { format = "pairs", mode = "grammar" }),
  }
  for _, each in ipairs(variants) do
    each.temperature, each.max_tokens = 0, 120
  end
  return variants
end
