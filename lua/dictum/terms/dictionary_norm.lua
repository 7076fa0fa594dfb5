-- The mean of |d|^2 over the atoms of each dictionary, summed over them. It acts only if the
-- `constraint` lets atoms shrink. Yaghoobi, Blumensath and Davies, "Dictionary learning for sparse
-- approximations with the majorization method" (2009).

local dictionary_norm = {}

---@param batch CodedBatch
---@return number
function dictionary_norm.loss(batch)
  local total = 0
  for _, D in ipairs(batch.dictionaries) do
    total = total + D:pow(2):sum() / D:shape(2)
  end
  return total
end

return dictionary_norm
