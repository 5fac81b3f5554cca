--- A small schema, replies to it, and policies that receive those replies.
local scripted_models = require("spec.support.scripted_model")
local sieve = require("moonsieve")

local policy_fixture = {}

policy_fixture.SCHEMA =
  [[{"type": "object", "additionalProperties": false, "required": ["name", "level"], "properties": {
  "name": {"type": "string", "maxLength": 12}, "level": {"enum": ["low", "high"]},
  "tags": {"type": "array", "items": {"type": "string"}, "maxItems": 3}}}]]
policy_fixture.VALID_REPLY = '{"name": "Ada", "level": "low"}'
policy_fixture.INVALID_REPLY = '{"name": "Ada", "level": "urgent"}'
policy_fixture.VALUE = { name = "Ada", level = "low" }

--- Returns a policy on a model that answers from `script`, and that model.
function policy_fixture.create_policy(script, options)
  local model = scripted_models.new(script)
  local all = { name = "person", schema = policy_fixture.SCHEMA, model = model.id }
  for name, value in pairs(options or {}) do
    all[name] = value
  end
  return sieve.policy(all), model
end

--- Runs `policy`, asserts that it fails, and returns the error.
function policy_fixture.assert_run_fails(policy, input, options)
  local value, err = policy:run(input or "input", options)
  assert(value == nil, "the run gave a value")
  return err
end

return policy_fixture
