-- An assistant with three tools. What it may do comes from the caller's `ctx`, never from the conversation.
--   echo "Sign me out of session s-42." | moonsieve run agent.lua --ctx '{"user": "u1", "sessions": ["s-42"]}'
local sieve = require("moonsieve")
local t = sieve.types

-- The handlers work on these tables. Put your own services in their place.
local tickets_created = 0
local datasets = {
  orders = { { id = 1, status = "shipped" }, { id = 2, status = "open" }, { id = 3, status = "open" } },
  payouts = { { id = 1, status = "sent" } },
}

local function position(list, wanted)
  for index, item in ipairs(list or {}) do
    if item == wanted then
      return index
    end
  end
end

local function authorize(name, args, ctx)
  ctx = ctx or {}
  if name == "delete_session" then
    return position(ctx.sessions, args.session_id) ~= nil, "it is not one of the user's sessions"
  elseif name == "query_dataset" then
    return position(ctx.datasets, args.dataset) ~= nil, "the user may not read this dataset"
  end
  return name == "create_ticket"
end

local tools = sieve.tools({
  {
    name = "create_ticket",
    description = "Open a support ticket.",
    schema = t.object({ title = t.string():min(1):max(120), priority = t.enum({ "low", "medium", "high" }) }),
    handler = function(args)
      tickets_created = tickets_created + 1
      return { ticket_id = tickets_created, title = args.title }
    end,
  },
  {
    name = "delete_session",
    description = "Sign the user out of one of their sessions.",
    schema = t.object({ session_id = t.string():min(1):max(64):strict() }),
    handler = function(args, ctx)
      return { deleted = table.remove(ctx.sessions, position(ctx.sessions, args.session_id)) }
    end,
  },
  {
    name = "query_dataset",
    description = "List the rows of a dataset, or those with one status.",
    schema = t.object({ dataset = t.enum({ "orders", "payouts" }), status = t.string():max(20):optional() }),
    handler = function(args)
      local rows = sieve.json.array({})
      for _, row in ipairs(datasets[args.dataset]) do
        rows[#rows + 1] = (args.status == nil or args.status == row.status) and row or nil
      end
      return rows
    end,
  },
}, { authorize = authorize })

return sieve.policy({
  name = "agent",
  system = "Help the user, with the tools where they are needed. Then say briefly what was done and what was not.",
  tools = tools,
  model = "openai/gpt-6-luna",
  max_tokens = 4000, -- includes the model's reasoning tokens
  budget = { attempts = 6, seconds = 60 },
})
