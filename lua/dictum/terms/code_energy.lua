-- The mean of |s|^2, summed over the dictionaries. Large codes are a sign of an ill-conditioned
-- one. Dai, Xu and Wang, "Simultaneous codeword optimization for dictionary update and learning"
-- (2012).

local code_energy = {}

---@param batch CodedBatch
---@return number
function code_energy.loss(batch)
  local total = 0
  for _, S in ipairs(batch.codes) do
    total = total + S:norm(1):pow(2):mul(batch.weights):sum()
  end
  return total
end

return code_energy
