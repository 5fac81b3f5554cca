--- CPU time to ground every item of a generated document, at each item count in the arguments (1,000 and 10,000).
local sieve = require("moonsieve")

local ROUND_COUNT, FILLER_WORD_COUNT = 3, 70

---@param item_count integer
---@return string document about 500 bytes for each item
---@return table value
local function generate_document(item_count)
  math.randomseed(1)
  local words, lines, items = {}, {}, {}
  for index = 1, 2000 do
    words[index] = ("?"):rep(math.random(2, 9)):gsub(".", function()
      return string.char(math.random(97, 122))
    end)
  end
  for index = 1, item_count do
    local filler = {}
    for position = 1, FILLER_WORD_COUNT do
      filler[position] = words[math.random(#words)]
    end
    local item = {
      sku = ("SKU-%06d"):format(index),
      name = ("%s %s Müller"):format(filler[1], filler[2]),
      price = math.random(100, 99999) / 100,
      due = ("%d-%02d-%02d"):format(math.random(2000, 2060), math.random(12), math.random(28)),
    }
    items[index] = item
    lines[index] = ("%s.\n%s | %s | %.2f | %s"):format(
      table.concat(filler, " "),
      item.sku,
      item.name,
      item.price,
      item.due
    )
  end
  return table.concat(lines, "\n"), { items = items }
end

local check = sieve.checks.grounded({ "items" }).check
print("| items, of four fields | input | CPU time |\n|--:|--:|--:|")
for _, count in ipairs(arg[1] and arg or { 1000, 10000 }) do
  local document, value = generate_document(assert(tonumber(count)))
  local best_seconds = math.huge
  for _ = 1, ROUND_COUNT do
    local started = os.clock()
    assert(#assert(check(value, document)) == 0)
    best_seconds = math.min(best_seconds, os.clock() - started)
  end
  print(("| %d | %.1f MB | %.0f ms |"):format(count, #document / 1e6, best_seconds * 1e3))
end
