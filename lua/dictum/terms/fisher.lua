-- The scatter of the codes within the classes, less that between them, plus eta |s|^2, each as a
-- mean over the signals. Huang and Aviyente, "Sparse representation for signal classification"
-- (2006); eta = 1 makes it convex (Yang, Zhang, Feng and Zhang, 2011).

local fisher = {}

fisher.options = {
  eta = { default = 1, type = "nonnegative", help = "the weight of the energy of the codes" },
}

---@param batch CodedBatch
---@param options table
---@return number
function fisher.loss(batch, options)
  local members = batch.labels:unique():t():eq(batch.labels):mul(batch.weights):t()
  local shares, total = members:sum(1), 0
  for _, S in ipairs(batch.codes) do
    local sums = S * members
    local energy, of_classes =
      S:norm(1):pow(2):mul(batch.weights):sum(), sums:pow(2):div(shares):sum()
    local within, between =
      energy - of_classes, of_classes - sums:sum(2):pow(2):sum() / shares:sum()
    total = total + within - between + options.eta * energy
  end
  return total
end

return fisher
