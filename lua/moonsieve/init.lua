--- The library's entry point: the `sieve` table, whose fields load their modules on first use.
local core = require("moonsieve.core")
local lazy = require("moonsieve.util.lazy")

local ngx = package.loaded.ngx
if ngx and ngx.get_phase() == "init" then
  require("moonsieve.resty.preload")
end

return lazy.define_fields({ version = core.version, null = core.null }, {
  json = { "moonsieve.json" },
  schema = { "moonsieve.schema", "new" },
  load_schema = { "moonsieve.schema.load", "load_file" },
  find_schema = { "moonsieve.schema.registry", "find" },
  types = { "moonsieve.types" },

  toon = { "moonsieve.formats.toon" },
  convert = { "moonsieve.convert", "convert" },
  register_format = { "moonsieve.formats.registry", "register" },
  compact = { "moonsieve.formats", "compact" },
  grammar = { "moonsieve.formats.custom.patterns" },
  tokens = { "moonsieve.tokens" },

  policy = { "moonsieve.policy", "new" },
  load_policy = { "moonsieve.policy.load", "load_policy" },
  checks = { "moonsieve.policy.checks" },
  strategies = { "moonsieve.policy.corrections" },
  register_provider = { "moonsieve.providers", "register" },
  tools = { "moonsieve.tools", "new" },

  metrics = { "moonsieve.telemetry", "metrics" },
  telemetry = { "moonsieve.telemetry" },
  rollout = { "moonsieve.rollout", "new" },
  redis = { "moonsieve.store.redis", "create_store" },
})
