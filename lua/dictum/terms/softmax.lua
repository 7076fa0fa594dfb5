-- log sum_j exp(-sharpness (R_j - R_i)) + sharpness gamma R_i for a signal of class i.
-- Mairal, Bach, Ponce, Sapiro and Zisserman, "Discriminative learned dictionaries for local image
-- analysis" (2008), where the sharpness is called lambda.
local term = require "dictum.term"

local softmax = {}

softmax.options = {
  sharpness = {
    default = 20,
    type = "positive",
    help = "how closely the loss follows the error count",
  },
  gamma = { default = 0, type = "nonnegative", help = "the weight of reconstruction" },
}

---@param batch CodedBatch
---@param options table
---@return number
function softmax.loss(batch, options)
  local scores = -options.sharpness * batch.costs
  local own = term.own(scores, batch.labels)
  return term.mean(batch, scores:logsumexp(1) - (1 + options.gamma) * own)
end

---@param batch CodedBatch
---@param options table
---@return Matrix
function softmax.slopes(batch, options)
  local scores = -options.sharpness * batch.costs
  local own = require("dictum.native").range(1, scores:shape(1)):t():eq(batch.labels)
  local chances = (scores - scores:logsumexp(1)):exp()
  return options.sharpness * ((1 + options.gamma) * own - chances):mul(batch.weights)
end

return softmax
