--- Declares every metric that moonsieve exports.
local metric_registry = require("moonsieve.telemetry.registry")

local create_counter, create_histogram = metric_registry.create_counter, metric_registry.create_histogram

local SLOW = { 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 20, 40, 80 }
local FAST = { 1e-6, 4e-6, 1.6e-5, 6.4e-5, 2.5e-4, 0.001, 0.004, 0.016, 0.064, 0.25 }
local WIDE = { 1e-5, 1e-4, 0.001, 0.01, 0.1, 1, 10 }

---@param ... string
---@return string[] labels those that say who was asked for what, then the given ones
local function by_step(...)
  return { "policy", "arm", "model", "format", ... }
end

local metrics = {
  runs = create_counter(
    "runs_total",
    by_step("received", "outcome"),
    "Finished runs, under their last model and format."
  ),
  run_failures = create_counter(
    "run_failures_total",
    by_step("kind"),
    "Runs that gave no valid value, by kind of error."
  ),
  results = create_counter("valid_results_total", by_step(), "Runs that gave a valid value."),
  attempts = create_counter("attempts_total", by_step("received", "outcome"), "Model calls."),
  failures = create_counter(
    "failures_total",
    by_step("received", "kind"),
    "Model calls that failed, by kind of error."
  ),
  field_failures = create_counter(
    "field_failures_total",
    by_step("field", "code"),
    "Refused replies, by field at fault."
  ),
  retries = create_counter("transport_retries_total", by_step(), "Requests sent again after a transport failure."),
  tokens = create_counter("tokens_total", by_step("direction"), "Tokens of every call, failed ones too."),
  cost = create_counter("cost_total", by_step(), "Cost of every call, in the unit of the policy's prices."),
  run_seconds = create_histogram("run_seconds", by_step(), SLOW, "Total time of a run."),
  model_seconds = create_histogram("model_seconds", by_step(), SLOW, "Time of a model call."),
  validation_seconds = create_histogram("validation_seconds", by_step(), FAST, "Time to read and validate a reply."),

  checks = create_counter("checks_total", { "policy", "arm", "check" }, "Semantic checks run on valid values."),
  checks_passed = create_counter("checks_passed_total", { "policy", "arm", "check" }, "Semantic checks that passed."),

  tool_calls = create_counter("tool_calls_total", { "policy", "tool", "outcome" }, "Tool calls dispatched."),
  tool_denials = create_counter("tool_denials_total", { "policy", "tool" }, "Tool calls that the authorizer denied."),
  tool_seconds = create_histogram("tool_seconds", { "tool", "stage" }, WIDE, "Time of each stage of a tool call."),

  parses = create_counter(
    "parses_total",
    { "schema", "format", "received", "outcome" },
    "Replies parsed with no policy."
  ),
  parse_failures = create_counter("parse_failures_total", { "schema", "format", "kind" }, "Refused parses, by kind."),
  parse_field_failures = create_counter(
    "parse_field_failures_total",
    { "schema", "format", "field", "code" },
    "Refused parses, by field at fault."
  ),
  parse_seconds = create_histogram("parse_seconds", { "schema", "format" }, FAST, "Time to read and validate a reply."),

  comparisons = create_counter("comparisons_total", { "rollout", "pair", "result" }, "Runs repeated on another arm."),
  compared_fields = create_counter(
    "compared_fields_total",
    { "rollout", "pair", "field" },
    "Fields compared between arms."
  ),
  agreeing_fields = create_counter(
    "agreeing_fields_total",
    { "rollout", "pair", "field" },
    "Compared fields that agreed."
  ),

  alerts = create_counter("alerts_total", { "alert", "policy" }, "Alerts raised."),
  rejections = create_counter("rejected_requests_total", { "status" }, "Requests that the server turned away."),
  internal_errors = create_counter(
    "telemetry_faults_total",
    { "source" },
    "Errors in hooks, the event log, recording or telemetry."
  ),
}

metric_registry.declare_ratio(
  "cost_per_valid_result",
  metrics.cost,
  metrics.results,
  "Cost of all calls over valid results."
)
metric_registry.declare_ratio(
  "check_pass_ratio",
  metrics.checks_passed,
  metrics.checks,
  "Share of semantic checks that passed."
)
metric_registry.declare_ratio(
  "field_agreement_ratio",
  metrics.agreeing_fields,
  metrics.compared_fields,
  "Share that agreed."
)

return metrics
