-- The ticket policy as it is often first written, with a reasoning field. docs/evaluation.md optimizes it.
local sieve = require("moonsieve")

return sieve.policy({
  name = "reasoned_ticket",
  schema = [[{
    "type": "object",
    "properties": {
      "reasoning": { "type": "string", "maxLength": 200 },
      "category": { "enum": ["billing", "bug", "feature_request", "other"] },
      "priority": { "enum": ["low", "medium", "high"] },
      "summary": { "type": "string", "minLength": 1, "maxLength": 200 }
    },
    "required": ["reasoning", "category", "priority", "summary"],
    "additionalProperties": false
  }]],
  prompt = "Classify this support ticket.\n\n{{input}}",
  model = "llamacpp/local",
  temperature = 0,
  max_tokens = 160,
})
