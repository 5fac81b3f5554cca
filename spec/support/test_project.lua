--- A temporary project directory with a policy whose model is a Lua function, in which commands can be run.
local cli = require("spec.support.cli")
local json = require("moonsieve.json")
local temp_files = require("spec.support.temp_files")

local test_project = {}

test_project.SCHEMA = [[{
  "type": "object", "additionalProperties": false, "required": ["category"],
  "properties": { "category": { "enum": ["billing", "bug"] }, "count": { "type": "integer" } }
}]]

--- Creates a project with `files`. `answer` is the body of function(input, prompt, retry, request), which returns a
--- reply's text, or nil and an error. `options` is Lua source for more policy options.
function test_project.create(answer, files, options)
  files["schema.json"] = files["schema.json"] or test_project.SCHEMA
  files["policy.lua"] = ([[
local sieve = require("moonsieve")
local function answer(input, prompt, retry, request) %s end
sieve.register_provider("fake", { call = function(_, request)
  local input, prompt, retry = nil, "", false
  for _, message in ipairs(request.messages) do
    input = input or (message.role == "user" and message.content:match("^[^\n]*") or nil)
    prompt, retry = prompt .. message.content, retry or message.role == "assistant"
  end
  local text, err = answer(input, prompt, retry, request)
  if text and request.on_text then request.on_text(text) end
  return text and { text = text, finish = "stop", usage = { input_tokens = 100, output_tokens = #text } }, err
end })
return sieve.policy({ name = "triage", schema = "schema.json", model = "fake/small", retries = 0, %s })
]]):format(answer, options or "")
  local path = temp_files.create_directory(files)
  local folder = { path = path }
  function folder.run(words, stdin)
    return cli.run_shell(temp_files.quote_for_shell(cli.path) .. " " .. words, { cwd = path, stdin = stdin })
  end
  function folder.read(name)
    return temp_files.read(path .. "/" .. name)
  end
  function folder.write(name, text)
    temp_files.write(path .. "/" .. name, text)
  end
  function folder.read_json(name)
    return assert(json.decode(folder.read(name)))
  end
  return folder
end

--- Asserts that `text` contains `part`.
function test_project.assert_contains(text, part)
  assert(text:find(part, 1, true), ("expected to find %q in:\n%s"):format(part, text))
end

--- Asserts that `text` does not contain `part`.
function test_project.assert_not_contains(text, part)
  assert(not text:find(part, 1, true), ("did not expect %q in:\n%s"):format(part, text))
end

return test_project
