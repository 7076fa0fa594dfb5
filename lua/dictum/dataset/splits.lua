-- Seeded splits of a set into training and test indices. With labels they keep each class's share.
local native = require "dictum.native"

---@alias Split {train: integer[], test: integer[]}

local splits = {}

---The indices class by class, in random order within each, and each one's place in its class.
---@param labels Matrix
---@param seed integer
---@return integer[] indices
---@return integer[] places
local function dealt(labels, seed)
  local order = native.randperm(#labels, { seed = seed })
  local indices, places = order(labels(order):argsort()):tolist(), {}
  for position, index in ipairs(indices) do
    places[position] = position > 1
        and labels:get(index) == labels:get(indices[position - 1])
        and places[position - 1] + 1
      or 1
  end
  return indices, places
end

---@param indices integer[]
---@param is_test fun(position: integer): boolean
---@return Split
local function divide(indices, is_test)
  local split = { train = {}, test = {} }
  for position, index in ipairs(indices) do
    table.insert(is_test(position) and split.test or split.train, index)
  end
  table.sort(split.train)
  table.sort(split.test)
  return split
end

---A class's only sample is never tested, since nothing could have learnt it.
---@param labels Matrix
---@param count integer
---@param seed integer
---@return Split[]
function splits.folds(labels, count, seed)
  local indices, places = dealt(labels, seed)
  local list = {}
  for fold = 1, math.min(count, #indices) do
    local split = divide(indices, function(position)
      return position % count == fold % count
        and (places[position] > 1 or places[position + 1] == 2)
    end)
    list[#list + 1] = split.test[1] and split or nil
  end
  return list
end

---@param labels Matrix
---@param per_class integer samples to train on; the rest are tested
---@param seed integer
---@return Split
function splits.per_class(labels, per_class, seed)
  local indices, places = dealt(labels, seed)
  return divide(indices, function(position)
    return places[position] > per_class
  end)
end

return splits
