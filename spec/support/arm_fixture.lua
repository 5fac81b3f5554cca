--- Policies on scripted models, for the specs of telemetry and rollouts.
local scripted_models = require("spec.support.scripted_model")
local sieve = require("moonsieve")

local arm_fixture = {}

arm_fixture.VALID_REPLY, arm_fixture.INVALID_REPLY = '{"label":"a","tags":["x"]}', '{"label":"nonsense","tags":[]}'
arm_fixture.SCHEMA = [[{
  "type": "object", "required": ["label", "tags"], "additionalProperties": false,
  "properties": { "label": { "enum": ["a", "b"] }, "tags": { "type": "array", "items": { "type": "string" } } }
}]]

--- Creates a policy with a unique name. `answer` is a response, a list of them that repeats, or a function.
function arm_fixture.create_policy(answer, options)
  local list = type(answer) == "string" and { answer } or answer
  local model = scripted_models.new(type(list) == "function" and list or function(_, turn)
    return list[(turn - 1) % #list + 1]
  end)
  local policy = { name = model.id:match("%w+$"), model = model.id, schema = arm_fixture.SCHEMA, attempts = 1 }
  for option, value in pairs(options or {}) do
    policy[option] = value
  end
  return sieve.policy(policy)
end

return arm_fixture
