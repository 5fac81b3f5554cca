--- Runs Ollama on a free loopback port, with the local model's GGUF file imported as "local".
local daemon = require("spec.support.servers.daemon")
local socket_http = require("socket.http")
local system = require("moonsieve.system")

local ollama_server = {}

local MODELFILE = [[
FROM %s
PARAMETER stop <|im_end|>
PARAMETER num_ctx 512
TEMPLATE """{{ if .Tools }}<|im_start|>system
To call one of these tools, write <tool_call>{"name": ..., "arguments": ...}</tool_call>
{{ range .Tools }}{{ .Function }}
{{ end }}<|im_end|>
{{ end }}{{ range .Messages }}<|im_start|>{{ .Role }}
{{ .Content }}{{ range .ToolCalls }}<tool_call>
{"name": "{{ .Function.Name }}", "arguments": {{ .Function.Arguments }}}
</tool_call>{{ end }}<|im_end|>
{{ end }}<|im_start|>assistant
"""
]]

--- Starts Ollama. Returns its URL and a function that stops it.
function ollama_server.start()
  local directory, address = assert(system.temp_dir()), "127.0.0.1:" .. daemon.find_free_port()
  local file = assert(io.open(directory .. "/Modelfile", "w"))
  file:write(MODELFILE:format(assert(os.getenv("GGUF"), "run this through make test-live")))
  file:close()
  local shell = ("cd '%s'; export HOME=$PWD OLLAMA_MODELS=$PWD OLLAMA_NO_CLOUD=1 OLLAMA_HOST=%s; "):format(
    directory,
    address
  )
  local supervisor = assert(io.popen(shell .. 'ollama serve >log 2>&1 & read line; kill $!; wait; rm -r "$PWD"', "w"))
  daemon.wait_until(function()
    return socket_http.request("http://" .. address)
  end, "Ollama to start")
  local import = assert(io.popen(shell .. "ollama create local 2>&1"))
  local output = import:read("*a")
  import:close()
  assert(output:find("success"), output)
  return "http://" .. address, function()
    supervisor:write("\n")
    supervisor:close()
  end
end

return ollama_server
