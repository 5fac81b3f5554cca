--- Byte-pair merging, with the pairs in a heap so that one very long word does not take quadratic time.
local byte_pair_merge = {}

-- A heap entry is rank * POSITIONS + position: the lowest rank first, and the leftmost among equals.
local POSITIONS = 2 ^ 32

---@param heap number[]
---@param entry number
local function push(heap, entry)
  local at = #heap + 1
  while at > 1 and heap[math.floor(at / 2)] > entry do
    heap[at], at = heap[math.floor(at / 2)], math.floor(at / 2)
  end
  heap[at] = entry
end

---@param heap number[]
---@return number
local function pop(heap)
  local least, last, size, at = heap[1], table.remove(heap), #heap, 1
  while at * 2 <= size do
    local child = at * 2 < size and heap[at * 2 + 1] < heap[at * 2] and at * 2 + 1 or at * 2
    if heap[child] >= last then
      break
    end
    heap[at], at = heap[child], child
  end
  heap[at] = size > 0 and last or nil
  return least
end

--- Returns the number of tokens in `piece`, one match of the encoding's splitting pattern.
---@param piece string
---@param ranks table<string, integer>
---@return integer
function byte_pair_merge.count_tokens(piece, ranks)
  local size, heap, following, preceding, offered = #piece, {}, {}, {}, {}
  local function offer(start)
    local middle = following[start]
    local rank = middle <= size and ranks[piece:sub(start, following[middle] - 1)]
    offered[start] = rank and rank * POSITIONS + start
    if rank then
      push(heap, offered[start])
    end
  end
  for start = 1, size do
    following[start], preceding[start] = start + 1, start - 1
  end
  for start = 1, size do
    offer(start)
  end
  local count = size
  while heap[1] do
    local entry = pop(heap)
    local start = entry % POSITIONS
    if offered[start] == entry then
      local middle = following[start]
      count, offered[middle], following[start] = count - 1, false, following[middle]
      preceding[following[start]] = start
      offer(start)
      if start > 1 then
        offer(preceding[start])
      end
    end
  end
  return count
end

return byte_pair_merge
