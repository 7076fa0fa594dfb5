-- The mean over pairs of classes of |D_i'D_j|^2, for each pair of their atoms. Ramirez, Sprechmann
-- and Sapiro, "Classification and clustering via dictionary learning with structured incoherence
-- and shared features" (2010).

local incoherence = {}

---@param batch CodedBatch
---@return number
function incoherence.loss(batch)
  -- |A'B|^2 is the inner product of AA' and BB', so one pass serves all the pairs.
  local count, earlier, total = #batch.dictionaries, nil, 0
  for _, D in ipairs(batch.dictionaries) do
    local outer = D * D:t() / D:shape(2)
    if earlier then total = total + outer:mul(earlier):sum() end
    earlier = earlier and earlier + outer or outer
  end
  return total / math.max(1, count * (count - 1) / 2)
end

return incoherence
