-- Extracts an invoice's details from its text. A text that is no invoice fails with the kind "absent".
--   moonsieve run invoice.lua invoice.txt
--   moonsieve run invoice.lua invoices.jsonl --jsonl --jobs 16 -o results.jsonl
local sieve = require("moonsieve")

return sieve.policy({
  name = "invoice",
  schema = "invoice.v1",
  system = "Extract the details of the invoice. Copy the vendor and the invoice id as they are written. "
    .. "total_cents is the total due times 100. currency is its ISO 4217 code.",
  absent = "the text is not an invoice",
  checks = {
    sieve.checks.grounded({ "vendor", "invoice_id", { "total_cents", scale = 100 } }),
  },
  model = "openai/gpt-6-luna",
  attempts = 3,
  correction = "patch",
  max_tokens = 4000, -- includes the model's reasoning tokens
})
