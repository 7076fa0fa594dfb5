-- Seeds for the parts of a seeded job. The factors are primes, so that the parts of jobs whose seeds
-- are neighbours do not meet.
local native = require "dictum.native"

local seeds = {}

---The seed of one round.
---@param seed integer
---@param round integer
---@return integer
function seeds.of_round(seed, round)
  return seed * 1000003 + round
end

---The first of a million seeds in a row, for a round that needs one for each of its pieces.
---@param seed integer
---@param round integer
---@return integer
function seeds.first_of_round(seed, round)
  return seeds.of_round(seed * 1009 + round, 0)
end

---Restarts dictum's random numbers. They go on as before once the result is closed.
---@param seed integer
---@return table
function seeds.meanwhile(seed)
  local before = native.swap_random(seed)
  return setmetatable({}, {
    __close = function()
      native.swap_random(before)
    end,
  })
end

return seeds
