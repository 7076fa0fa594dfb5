-- (1 - sqrt(gamma)) dev_i + gamma R_i for a signal of class i, where dev_i is R_i less the mean of
-- the costs over the classes. Khan, thesis (2013), chapter 2. With a `margin`, no class's cost counts
-- as more than that above R_i.
local dictum = require "dictum"

local deviation = {}

deviation.options = {
  gamma = {
    default = 0.6,
    type = "fraction",
    help = "1 only reconstructs; less discriminates more",
  },
  margin = { type = "nonnegative", help = "a lead over another class counts only up to this" },
}

---@param batch CodedBatch
---@param options table
---@return number
function deviation.loss(batch, options)
  local costs = dictum.objective.class_costs(batch)
  local own = costs:pick(batch.labels)
  local gap = options.margin and (own - costs):maximum(-options.margin):mean(1)
    or own - costs:mean(1)
  return ((1 - math.sqrt(options.gamma)) * gap + options.gamma * own):mul(batch.weights):sum()
end

return deviation
