-- log sum_j exp(-sharpness (R_j - R_i)) + sharpness gamma R_i for a signal of class i: with gamma
-- 0, the log-loss. Mairal, Bach, Ponce, Sapiro and Zisserman, "Discriminative learned dictionaries
-- for local image analysis" (2008), where the sharpness is called lambda.
local dictum = require "dictum"

local softmax = {}

softmax.options = {
  sharpness = {
    default = 80,
    type = "positive",
    help = "how closely the loss follows the error count",
  },
  gamma = { default = 0, type = "nonnegative", help = "the weight of reconstruction" },
}

---@param batch CodedBatch
---@param options table
---@return number
function softmax.loss(batch, options)
  local costs = dictum.objective.class_costs(batch)
  local scores = -options.sharpness * costs
  local losses = scores:logsumexp(1) - (1 + options.gamma) * scores:pick(batch.labels)
  return losses:mul(batch.weights):sum()
end

return softmax
