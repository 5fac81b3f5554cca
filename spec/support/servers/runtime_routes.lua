--- The nginx request handlers of spec/transport/nginx_spec.lua. The query's `url` is the scripted server's.
-- luacheck: std +ngx_lua
local transport = require("moonsieve.transport")

local runtime_routes = {}

local _, init_err = transport.sleep(0)
local background_runs = 0

local function fetch()
  local response, err = transport.request({ url = ngx.var.arg_url })
  return response and response.body or err.kind
end

function runtime_routes.fetch()
  ngx.print(fetch())
end

function runtime_routes.in_coroutine()
  ngx.print(coroutine.wrap(fetch)())
end

function runtime_routes.in_callback()
  ngx.print((("?"):gsub(".", fetch)))
end

function runtime_routes.fan_out()
  local all = { transport.spawn(fetch), transport.spawn(fetch), transport.spawn(transport.sleep, 1000) }
  all[3]:cancel()
  ngx.print(all[1]:wait(), all[2]:wait(), select(2, all[3]:wait()).kind)
end

function runtime_routes.stream()
  local call = assert(transport.open({ url = ngx.var.arg_url }))
  for chunk in call.read, call do
    ngx.print(chunk)
    ngx.flush(true)
    ngx.sleep(tonumber(ngx.var.arg_linger or 0))
  end
end

function runtime_routes.stream_in_coroutine()
  coroutine.wrap(runtime_routes.stream)()
end

function runtime_routes.background()
  for _ = 1, tonumber(ngx.var.arg_count) do
    assert(transport.background(function(url)
      assert(transport.request({ url = url }))
      background_runs = background_runs + 1
    end, ngx.var.arg_url))
  end
  ngx.print(background_runs)
end

function runtime_routes.init_error()
  ngx.print(tostring(init_err))
end

function runtime_routes.pid()
  ngx.print(ngx.worker.pid())
end

return runtime_routes
