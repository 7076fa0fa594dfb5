-- Continuation: a setting as a function of the iteration, 1 to `count`. Past the end it stays put.
local options = require "dictum.options"

local schedule = {}

---How far along a run of `count` iterations this one is, from 0 to 1.
---@param iteration number
---@param count integer
---@return number
local function share(iteration, count)
  if count <= 1 then return 1 end
  return math.max(0, math.min(1, (iteration - 1) / (count - 1)))
end

---Goes from `first` to `last` in equal steps.
---@param first number
---@param last number
---@param count integer
---@return fun(iteration: number): number
function schedule.linear(first, last, count)
  options.accept("schedule.linear: the first value", "number", first)
  options.accept("schedule.linear: the last value", "number", last)
  options.accept("schedule.linear: the count", "natural", count)
  return function(iteration)
    return first + (last - first) * share(iteration, count)
  end
end

---Goes from `first` to `last` by equal factors.
---@param first number
---@param last number
---@param count integer
---@return fun(iteration: number): number
function schedule.geometric(first, last, count)
  options.accept("schedule.geometric: the first value", "positive", first)
  options.accept("schedule.geometric: the last value", "positive", last)
  options.accept("schedule.geometric: the count", "natural", count)
  return function(iteration)
    return first * (last / first) ^ share(iteration, count)
  end
end

return schedule
