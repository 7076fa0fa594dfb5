-- The mean of |s_i - s_j|^2 over each signal i and its nearest neighbours j in the batch, which is
-- tr(S L S') for the Laplacian L of that graph. Zheng and others, "Graph regularized sparse coding
-- for image representation" (2011).
local dictum = require "dictum"

local laplacian = {}

laplacian.options = {
  neighbours = { default = 3, type = "count", help = "of each signal" },
}

---@param batch CodedBatch
---@param options table
---@return number
function laplacian.loss(batch, options)
  local count = math.min(options.neighbours, batch.signals:shape(2) - 1)
  local nearest, total = dictum.neighbours(batch.signals, batch.signals, count + 1), 0
  for _, S in ipairs(batch.codes) do
    for rank = 2, count + 1 do
      local gaps = (S - S:columns(nearest:row(rank))):pow(2):sum(1)
      total = total + gaps:mul(batch.weights):sum() / count
    end
  end
  return total
end

return laplacian
