-- The mean of d^2 over the pairs of codes within a class, plus that of max(0, margin - d)^2 over the other pairs,
-- where d is their distance once they are scaled to norm 1. Hadsell, Chopra and LeCun, "Dimensionality reduction by
-- learning an invariant mapping" (2006).
local dictum = require "dictum"

local contrastive = { weight = 0.1 }

contrastive.options = {
  margin = {
    default = 1.4,
    type = "nonnegative",
    help = "how far apart classes should be; orthogonal codes are 1.41 apart",
  },
}

---@param batch CodedBatch
---@param options table
---@return number
function contrastive.loss(batch, options)
  local gaps = dictum.distances(dictum.vcat(batch.codes):normalise())
  local same, pairs_of = batch.labels:t():eq(batch.labels), batch.weights:t() * batch.weights
  local within, between = pairs_of:mul(same), pairs_of:mul(~same)
  return gaps:pow(2):mul(within):sum() / within:sum()
    + (options.margin - gaps):hinge():pow(2):mul(between):sum() / math.max(1e-30, between:sum())
end

return contrastive
