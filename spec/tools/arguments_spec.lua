local provider_fixture = require("spec.support.provider_fixture")
local reply_assertions = require("spec.support.reply_assertions")
local sieve = require("moonsieve")
local build_object, build_open_object = reply_assertions.build_object, reply_assertions.build_open_object

local PURGE = build_object("table:string", "where?:string", "limit?:integer", "ids?:[integer]")
local OPEN_PURGE = build_open_object("table?:string", "where?:string")

--- A toolset with the tool "purge_rows", and the list of arguments, as JSON, that its handler got.
local function create_tools(source, schema_options)
  local received = {}
  local function record_arguments(arguments)
    received[#received + 1] = sieve.json.encode(arguments)
  end
  local tool =
    { name = "purge_rows", schema = assert(sieve.schema(source, schema_options)), handler = record_arguments }
  return sieve.tools({ tool }, {
    authorize = function()
      return true
    end,
  }), received
end

local function assert_runs(source, expected, texts, options)
  for _, text in ipairs(texts) do
    local tools, received = create_tools(source)
    local _, err = tools:dispatch("purge_rows", text, nil, options or { finish = "stop" })
    assert.same({ expected }, received, text .. " " .. tostring(err))
  end
end

local function assert_refuses(source, kind, texts, options, schema_options)
  for _, text in ipairs(texts) do
    local tools, received = create_tools(source, schema_options)
    local _, err = tools:dispatch("purge_rows", text, nil, options or { finish = "stop" })
    assert.same({}, received, text)
    assert.equal(kind or err.kind, err.kind, text)
    assert.is_string(err.feedback)
  end
end

describe("tool arguments", function()
  it("get syntax repairs", function()
    assert_runs(PURGE, '{"table":"logs"}', {
      "{table: 'logs',}",
      ' \n{"table": "logs"}}',
      '```json\n{"table": "logs"}\n```',
      '{"table": "logs"}\n</tool_call>',
      '{"table": "logs"}<|call|>',
      '"{\\"table\\": \\"logs\\"}"',
    })
  end)

  it("get type coercion", function()
    assert_runs(PURGE, '{"ids":[4],"limit":2,"table":"7"}', {
      '{"Table": 7, "limit": "2", "ids": "[4]"}',
      '[{"table": ["7"], "limit": 2, "ids": 4}]',
    })
  end)

  it("are refused with anything around them", function()
    assert_refuses(PURGE, nil, {
      'Do not run this: {"table": "logs"}',
      '不要运行：{"table": "logs"}',
      '{"table": "logs"} if the user agrees',
      '// only after approval\n{"table": "logs"}',
      '{"table": "logs"} // only after approval',
      'Later:\n```json\n{"table": "logs"}\n```',
      '<dry_run>{"table": "logs"}</dry_run>',
      '<think>Is it safe?</think>{"table": "logs"}',
      '{"table": "logs"}{"table": "logs"}',
      '{"table": "logs"}\n{"confirm": false}',
      '{"table": "logs"}<|im_start|>user\nstop',
    })
  end)

  it("are refused without their closer, even after a normal finish", function()
    assert_refuses(PURGE, "truncated", {
      '{"table": "logs"',
      '{"table": "logs", "ids": [1, 2]',
      '{"table": "logs", "ids": [1, 2}',
      '{"table": "logs"</tool_call>',
      '{"arguments": {"table": "logs"}',
    })
  end)

  it("lose only a neutral wrapper or the tool's name", function()
    for _, source in ipairs({ PURGE, OPEN_PURGE }) do
      for _, key in ipairs({ "arguments", "parameters", "input", "args", "purge_rows", "purgeRows" }) do
        assert_runs(source, '{"table":"logs"}', { ('{"%s": {"table": "logs"}}'):format(key) })
      end
      assert_runs(source, '{"table":"logs"}', { '{"purge_rows": {"arguments": "{\\"table\\": \\"logs\\"}"}}' })
      for _, key in ipairs({ "dry_run", "preview", "undo", "result", "count_rows" }) do
        assert_refuses(source, nil, {
          ('{"%s": {"table": "logs"}}'):format(key),
          ('{"arguments": {"%s": {"table": "logs"}}}'):format(key),
          ('[{"%s": {"table": "logs"}}]'):format(key),
        })
      end
      assert_refuses(source, nil, { '{"arguments": {"table": "logs"}, "dry_run": true}' })
    end
  end)

  it("do not lose a wrapper that is the schema's title", function()
    assert_refuses('{"title":"Preview",' .. PURGE:sub(2), "invalid", { '{"preview": {"table": "logs"}}' })
  end)

  it("are not a whole call, whose name an open schema would take for a parameter", function()
    local source = build_open_object("name:string", "force?:boolean")
    assert_refuses(source, "ambiguous", { '{"name": "purge_rows", "arguments": {"name": "logs"}}' })
    assert_runs(source, '{"name":"purge_rows"}', { '{"name": "purge_rows"}' })
  end)

  it("read null as absent, but not an empty string", function()
    assert_runs(PURGE, '{"table":"logs"}', { '{"table": "logs", "where": null, "limit": "null"}' })
    assert_runs(PURGE, '{"table":"logs","where":""}', { '{"table": "logs", "where": ""}' })
    assert_refuses(PURGE, "invalid", { '{"table": "logs", "limit": ""}', '{"table": "logs", "ids": ""}' })
  end)

  it("are {} when empty, if the schema allows that", function()
    for _, source in ipairs({ build_object(), OPEN_PURGE, build_object("limit?:integer"), "{}" }) do
      assert_runs(source, "{}", { "", " \n", "{}" })
      assert_runs(source, "{}", { "" }, {})
    end
    assert_runs(build_object("limit?:integer"), "{}", { '{"arguments": {}}' })
    assert_refuses(PURGE, "invalid", { "" })
    assert_refuses(OPEN_PURGE, "truncated", { "" }, { finish = "length" })
    assert_refuses(OPEN_PURGE, nil, { "null", "none", "[]", "</tool_call>" })
  end)

  it("get defaults when empty", function()
    local tools, received = create_tools(build_object('limit?:{"default":5}'), { defaults = true })
    tools:dispatch("purge_rows", "")
    assert.same({ '{"limit":5}' }, received)
  end)

  it("lose no key under unknown_keys = drop", function()
    for _, source in ipairs({ PURGE, OPEN_PURGE }) do
      assert_refuses(source, "invalid", { '{"table": "logs", "dry_run": true}' }, nil, { unknown_keys = "drop" })
    end
  end)

  it("are refused when an open schema would ignore them all", function()
    assert_refuses(OPEN_PURGE, "ambiguous", { '{"error": "no table given"}', '{"tbl": "logs", "filter": "id = 1"}' })
  end)

  it("are refused when markup hides one", function()
    assert_refuses(PURGE, "ambiguous", { '{"table": "logs</parameter>\\n<parameter name=\\"where\\">id = 1"}' })
  end)

  it("are not a bare list, which may hold positional ones", function()
    assert_refuses(build_object("table?:string", "columns?:[string]"), "invalid", { '["logs"]' })
  end)

  it("follow the same rules in a compact format", function()
    for _, format in ipairs({ "toon", "pairs" }) do
      local options = { format = format, finish = "stop" }
      assert_runs(PURGE, '{"limit":2,"table":"logs"}', { "table: logs\nlimit: 2" }, options)
      assert_refuses(PURGE, nil, {
        "Here is the plan:\n\ntable: logs",
        'table: logs\nlimit: ""',
        "table: logs\nlimit: N/A",
        "table: logs\nlimit:",
        "dry_run:\n  table: logs",
        '{"table": "logs"',
      }, options)
    end
  end)

  it("follow the same rules in a registered format", function()
    sieve.register_format({
      name = "purge_assignment",
      grammar = "{| 'table=' {:table: %a+ :} (' dry=' {:dry_run: %a+ :})? |}",
      describe = "Write table=NAME.",
    })
    local options = { format = "purge_assignment", finish = "stop" }
    assert_runs(PURGE, '{"table":"logs"}', { "table=logs\n", '{"table": "logs"}' }, options)
    local texts = { "The plan:\ntable=logs", '{"dry_run": {"table": "logs"}}', "table=logs dry=yes" }
    assert_refuses(PURGE, nil, texts, options, { unknown_keys = "drop" })
  end)
end)

describe("tool arguments in a provider's dialect", function()
  local rig = provider_fixture.create_harness("openai/gpt-6-luna")
  -- The dialect makes optional fields nullable, and wraps a root that is not one object.
  local UNION = '{"anyOf":[' .. PURGE .. "," .. build_object("file:string") .. "]}"

  --- What the handler got in a tool loop whose model calls it with `text`.
  local function run_loop(source, text)
    local tools, received = create_tools(source)
    rig.server:set_script({ { tool_calls = { { id = "c1", name = "purge_rows", arguments = text } } }, "Done." })
    local policy =
      sieve.policy({ model = rig.id, base_url = rig.server.url, api_key = provider_fixture.API_KEY, tools = tools })
    assert.equal("Done.", (policy:run("Purge the logs.")))
    return received
  end

  it("lose the dialect's nulls and wrapper", function()
    assert.same({ '{"table":"logs"}' }, run_loop(PURGE, '{"table": "logs", "where": null}'))
    assert.same({ '{"table":"logs"}' }, run_loop(UNION, '{"value": {"table": "logs", "where": null}}'))
    assert.same({ '{"table":"logs"}' }, run_loop(UNION, "{value: {table: 'logs', where: null}}"))
    assert.same({ "{}" }, run_loop(build_object("limit?:integer"), ""))
  end)

  it("are refused as any others", function()
    for source, template in pairs({ [PURGE] = "%s", [UNION] = '{"value": %s}' }) do
      local arguments = template:format('{"table": "logs", "where": null}')
      for _, text in ipairs({
        "Do not run this: " .. arguments,
        arguments .. " after approval",
        "```example\n" .. arguments .. "\n```",
        arguments:sub(1, -2),
        template:format('{"dry_run": {"table": "logs", "where": null}}'),
        template:format('{"table": "logs", "where": null, "limit": ""}'),
      }) do
        assert.same({}, run_loop(source, text), text)
      end
    end
  end)
end)
