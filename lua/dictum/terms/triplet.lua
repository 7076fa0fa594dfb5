-- max(0, margin + d_same - d_other) for each signal, where those are the squared distances from its code to the
-- furthest of its class in the batch, and to the nearest of another. Codes are scaled to norm 1. Schroff,
-- Kalenichenko and Philbin, "FaceNet" (2015), with the hardest triplets of Hermans, Beyer and Leibe (2017).
local dictum = require "dictum"

local triplet = { weight = 0.1 }

triplet.options = {
  margin = {
    default = 0.2,
    type = "nonnegative",
    help = "by how much its own class should be nearer",
  },
}

---@param batch CodedBatch
---@param options table
---@return number
function triplet.loss(batch, options)
  local squares = dictum.distances(dictum.vcat(batch.codes):normalise(), { metric = "squared" })
  local same = batch.labels:t():eq(batch.labels)
  local own, other = squares:mul(same):max(1), dictum.where(same, math.huge, squares):min(1)
  return (options.margin + own - other):hinge():mul(batch.weights):sum()
end

return triplet
