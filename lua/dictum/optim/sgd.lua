-- Gradient descent with momentum: v = momentum v + g, then x -= rate v.
local common = require "dictum.optim.common"
local constraints = require "dictum.solvers.constraints"
local tree = require "dictum.base.tree"

local method = {}

---@type Declarations
method.options = {
  rate = common.rate(0.1),
  momentum = { default = 0.9, type = "fraction", help = "the share of the last step that is kept" },
  constraint = common.constraint,
}

---One step of gradient descent with momentum. Returns the new x, and the memory to pass to the next
---step; that is nil at the first.
---@param x any
---@param gradient any
---@param memory? table
---@param given? table
---@return any x
---@return table memory
function method.sgd(x, gradient, memory, given)
  local settings = common.settings("sgd", method.options, given, x)
  common.check_memory("sgd", method.options, memory)
  local velocity = tree.map(function(leaf, slope, before, constraint)
    return settings.momentum * before + common.tangent(leaf, slope, constraint)
  end, x, gradient, memory and memory.velocity or 0, settings.constraint)
  return tree.map(function(leaf, speed, rate, constraint)
    return constraints.project(leaf - rate * speed, constraint)
  end, x, velocity, settings.rate, settings.constraint),
    { velocity = velocity }
end

return method
