local daemon = require("spec.support.servers.daemon")
local json = require("moonsieve.json")
local nginx = require("spec.support.servers.nginx")
local redis_server = require("spec.support.servers.redis")
local sieve = require("moonsieve")

local PASSWORD = "p@ss/word"
-- A name also tests resolving, but a bare system has no hosts file.
local HOST = require("socket").dns.toip("localhost") and "localhost" or "127.0.0.1"

-- Runs in busted and inside nginx. It gives what each call returned.
local EXERCISE = [[
local store, sleep = ...
local function expires(key)
  repeat sleep(0.01) until store:get(key) == nil
  return true
end
return {
  missing = store:get("a") == nil,
  set = store:set("a", "x\r\n\0y"),
  got = store:get("a"),
  added_again = store:add("a", "z"),
  added = store:add("b", 1.5, 1000),
  number = tonumber((store:get("b"))),
  counted = { store:incr("n", 2, 1000), store:incr("n", 0.25), (store:incr("n", -1)) },
  deleted = store:delete("a") and store:get("a") == nil,
  lives = store:set("s", 1, 0.0001) and expires("s") and store:incr("i", 1, 0.02) and expires("i"),
}]]

local LOCATION = [[location /s { content_by_lua_block {
  ngx.print(require("moonsieve.json").encode((function(...) %s end)(%s, ngx.sleep)))
} }]]

local EXPECTED = {
  missing = true,
  set = true,
  got = "x\r\n\0y",
  added_again = false,
  added = true,
  number = 1.5,
  counted = { 2, 2.25, 1.25 },
  deleted = true,
  lives = true,
}

describe("a shared store", function()
  local server, url

  local function inside_nginx(store)
    local host = nginx.start({ http = "lua_shared_dict moonsieve 1m;", server = LOCATION:format(EXERCISE, store) })
    local found, log = json.decode((host:fetch("/s"))), host:read_log()
    host:stop()
    return found or log
  end

  before_each(function()
    server = redis_server.start({ password = PASSWORD })
    url = ("redis://:p%%40ss%%2Fword@%s:%d/3"):format(HOST, server.port)
  end)

  after_each(function()
    server:stop()
  end)

  it("works in Redis from outside nginx", function()
    assert.same(EXPECTED, assert(load(EXERCISE))(sieve.redis(url), require("moonsieve.system").sleep))
  end)

  it("works in Redis from inside nginx, on the same keys", function()
    assert.same(EXPECTED, inside_nginx(("require('moonsieve').redis('%s')"):format(url)))
    assert.equal("1.25", sieve.redis(url):get("n"))
    assert.same({}, { sieve.redis(url, { prefix = "other:" }):get("n") })
    assert.same({}, { sieve.redis((url:gsub("/3$", "/4"))):get("n") })
  end)

  it("works in nginx's dictionary", function()
    assert.same(EXPECTED, inside_nginx("require('moonsieve.store').get_default()"))
  end)

  it("reports a wrong password without repeating it", function()
    local value, err = sieve.redis(("redis://:hunter2@127.0.0.1:%d"):format(server.port)):get("a")
    assert.is_nil(value)
    assert.matches("WRONGPASS", err.message)
    assert.not_matches("hunter2", err.message)
  end)

  it("answers with an error while Redis is down, and recovers", function()
    local store, idle = sieve.redis(url), sieve.redis(url)
    assert.is_true(store:set("a", 1) and idle:set("a", 1))
    server:stop()
    for _, method in ipairs({ "get", "set", "add", "incr", "delete" }) do
      local value, err = store[method](store, "a", 1)
      assert.is_nil(value)
      assert.equal("store", err.kind)
    end
    server = redis_server.start({ port = server.port, password = PASSWORD })
    assert.equal(1, idle:incr("a", 1))
    local sum = daemon.wait_until(function()
      return store:incr("a", 1)
    end)
    assert.equal(2, sum)
  end)

  it("refuses a URL that it cannot use, without repeating it", function()
    for _, bad in ipairs({ "localhost:6379", "rediss://:hunter2@h", "redis://:hunter2@h:99999", "redis://h/x" }) do
      local _, message = pcall(sieve.redis, bad)
      assert.matches("must look like redis://", message)
      assert.not_matches("hunter2", message)
    end
  end)
end)
