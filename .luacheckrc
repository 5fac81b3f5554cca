std = "luajit"
max_line_length = 120
self = false
exclude_files = { "bench/.peers", "build", ".tools" }
for _, path in ipairs({
  "resty",
  "server",
  "store/redis_cosocket.lua",
  "store/shared_dict.lua",
  "transport/nginx_runtime.lua",
}) do
  files["lua/moonsieve/" .. path] = { std = "ngx_lua" }
end
files["spec"] = { std = "+busted" }
files["spec/resty"] = { std = "ngx_lua+busted" }
