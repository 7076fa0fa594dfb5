-- A pass of Adam over batches.
local adam = require "dictum.optim.adam"
local common = require "dictum.optim.common"
local grad = require "dictum.grad"
local objective = require "dictum.objective"
local options = require "dictum.options"
local tree = require "dictum.tree"

local method = {}

---@type Declarations
method.options = {
  rate = adam.options.rate,
  constraint = common.constraint,
  group = { default = 1, type = "count", help = "batches whose gradients are added for one step" },
  scale = { default = 1, type = "nonnegative", help = "a factor of every rate, as from a schedule" },
}

---Takes a step of Adam on `loss(x, batch)` for each batch of an iterator, such as `data:windows`.
---Returns the new x, the memory for the next pass (nil at the first), and the mean loss.
---@param loss fun(x: any, batch: Batch): number
---@param x any
---@param memory? table
---@param batches fun(): Batch?
---@param given? table
---@return any x
---@return table? memory
---@return number objective
function method.descend(loss, x, memory, batches, given)
  options.accept("descend: the loss", "function", loss)
  local settings, total, count = common.settings("descend", method.options, given, x), 0, 0
  local rate = tree.map(function(leaf)
    return leaf * settings.scale
  end, settings.rate)
  local sum = nil
  local function step()
    if sum then
      x, memory = adam.adam(x, sum, memory, { rate = rate, constraint = settings.constraint })
    end
    sum = nil
  end
  for batch in options.accept("descend: the iterator of batches", "function", batches) do
    local value, gradient = grad.grad(function(variables)
      return loss(variables, batch)
    end, x)
    if not objective.is_finite { value, gradient } then
      objective.diverge "the loss or its gradient is not finite"
    end
    sum = sum and tree.map(function(a, b)
      return a + b
    end, sum, gradient) or gradient
    total, count = total + value, count + 1
    if count % settings.group == 0 then step() end
  end
  step()
  return x, memory, total / math.max(1, count)
end

return method
