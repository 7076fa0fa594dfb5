-- The mean of R_i, the cost of a signal under the dictionary of its own class i, or under the one
-- shared dictionary. Olshausen and Field, "Sparse coding with an overcomplete basis set" (1997).

local reconstruction = {}

---@param batch CodedBatch
---@return number
function reconstruction.loss(batch)
  local own = batch.costs:shape(1) == 1 and batch.costs or batch.costs:pick(batch.labels)
  return own:mul(batch.weights):sum()
end

return reconstruction
