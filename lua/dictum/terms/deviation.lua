-- (1 - sqrt(gamma)) dev_i + gamma R_i for a signal of class i, where dev_i is R_i less the mean of
-- the costs over the classes. Khan, thesis (2013), chapter 2: stable discriminative learning.
local term = require "dictum.term"

local deviation = {}

deviation.options = {
  gamma = {
    default = 0.4,
    type = "fraction",
    help = "1 only reconstructs; less discriminates more",
  },
}

---@param batch CodedBatch
---@param options table
---@return number
function deviation.loss(batch, options)
  local own = term.own(batch.costs, batch.labels)
  local gap = own - batch.costs:mean(1)
  return term.mean(batch, (1 - math.sqrt(options.gamma)) * gap + options.gamma * own)
end

---@param batch CodedBatch
---@param options table
---@return Matrix
function deviation.slopes(batch, options)
  local classes, share = batch.costs:shape(1), 1 - math.sqrt(options.gamma)
  local own = require("dictum.native").range(1, classes):t():eq(batch.labels)
  return ((share + options.gamma) * own - share / classes):mul(batch.weights)
end

return deviation
