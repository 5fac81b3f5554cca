-- Chooses the dashboard that answers a question, in as few tokens as will do: pairs, then JSON, then a larger model.
--   echo "Why are customers leaving?" | moonsieve run dashboard.lua
local sieve = require("moonsieve")

local catalogue = {
  { id = 101, title = "Revenue", about = "sales, income and recurring revenue" },
  { id = 102, title = "Churn", about = "cancellations and customers who leave" },
  { id = 103, title = "Signups", about = "new users, trials and conversion" },
  { id = 104, title = "Latency", about = "response times and slow endpoints" },
  { id = 105, title = "Errors", about = "failed requests, exceptions and crashes" },
  { id = 106, title = "Support", about = "ticket backlog and customer satisfaction" },
  { id = 107, title = "Cloud costs", about = "spending on servers and storage" },
  { id = 108, title = "Deployments", about = "releases, builds and rollbacks" },
}

local function in_catalogue(choice)
  for _, dashboard in ipairs(catalogue) do
    if dashboard.id == choice.id then
      return dashboard.title == choice.title
        or { path = "/title", message = ("dashboard %d has the title %s"):format(dashboard.id, dashboard.title) }
    end
  end
  return { path = "/id", message = "the catalogue has no dashboard with this id" }
end

return sieve.policy({
  name = "dashboard",
  schema = "dashboard.v1",
  vars = { catalogue = catalogue },
  system = "Choose the dashboard that best answers the question.\n\n{{catalogue | auto: id, title, about}}",
  checks = { { name = "in_catalogue", check = in_catalogue } },
  max_tokens = 4000, -- includes the model's reasoning tokens
  steps = {
    { model = "openai/gpt-6-luna", format = "pairs", attempts = 1 },
    { model = "openai/gpt-6-luna", format = "json", attempts = 1 },
    { model = "openai/gpt-6-sol", format = "json", attempts = 2 },
  },
  -- The back end wants every field, also those that are not worth a model's tokens.
  transform = function(choice)
    choice.score = choice.score or sieve.null
    choice.tags = choice.tags or sieve.json.array({})
    choice.metadata = {}
    return choice
  end,
})
