-- Adam (Kingma and Ba, 2015): x -= rate m / (sqrt(v) + epsilon), where m and v are running means of
-- the gradient and its square, corrected for their start at 0.
local common = require "dictum.optim.common"
local constraints = require "dictum.solvers.constraints"
local native = require "dictum.native"
local tree = require "dictum.base.tree"

local method = {}

---@type Declarations
method.options = {
  rate = common.rate(0.003),
  beta1 = { default = 0.9, type = "fraction", help = "the memory of the mean" },
  beta2 = { default = 0.999, type = "fraction", help = "the memory of the mean square" },
  epsilon = { default = 1e-8, type = "positive", help = "keeps the divisor above 0" },
  constraint = common.constraint,
}

---One step of Adam. Returns the new x, and the memory to pass to the next step; that is nil at the
---first.
---@param x any
---@param gradient any
---@param memory? table
---@param given? table
---@return any x
---@return table memory
function method.adam(x, gradient, memory, given)
  local settings = common.settings("adam", method.options, given, x)
  common.check_memory("adam", method.options, memory)
  memory = memory and memory.steps and memory or { steps = 0, mean = 0, square = 0 }
  local steps, beta1, beta2 = memory.steps + 1, settings.beta1, settings.beta2
  gradient = tree.map(common.tangent, x, gradient, settings.constraint)
  local mean = tree.map(function(slope, before)
    return beta1 * before + (1 - beta1) * slope
  end, gradient, memory.mean)
  local square = tree.map(function(slope, before, constraint)
    local squares = native.mul(slope, slope)
    -- Scaling entries apart would tilt a push against the ball's wall, and slide the atom along it.
    return beta2 * before + (1 - beta2) * (constraint == "ball" and squares:mean(1) or squares)
  end, gradient, memory.square, settings.constraint)
  local root = math.sqrt(1 - beta2 ^ steps)
  return tree.map(function(leaf, m, v, rate, constraint)
    local direction = native.div(m, native.sqrt(v) + settings.epsilon * root)
    return constraints.project(leaf - rate * root / (1 - beta1 ^ steps) * direction, constraint)
  end, x, mean, square, settings.rate, settings.constraint),
    { steps = steps, mean = mean, square = square }
end

return method
