-- Classifies a support ticket.
--   echo "I was charged twice this month." | moonsieve run ticket.lua
local sieve = require("moonsieve")

return sieve.policy({
  name = "ticket",
  schema = "ticket.v1",
  prompt = "Classify this support ticket.\n\n{{input}}",
  -- A large model does without these. A small one copies the schema's description into its answer.
  examples = {
    {
      input = "Checkout shows an error and nobody can order.",
      value = { category = "bug", priority = "high", summary = "Checkout fails for everyone", tags = { "checkout" } },
    },
    {
      input = "My invoice is higher than the quote.",
      value = { category = "billing", priority = "medium", summary = "Invoice exceeds the quote" },
    },
    {
      input = "It would be nice to pin messages.",
      value = { category = "feature_request", priority = "low", summary = "Wants to pin messages" },
    },
    {
      input = "Do you sell T-shirts?",
      value = { category = "other", priority = "low", summary = "Asks about T-shirts" },
    },
  },
  model = "openai/gpt-6-luna",
  max_tokens = 4000, -- includes the model's reasoning tokens
})
