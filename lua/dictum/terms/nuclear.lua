-- The sum over the classes of the nuclear norm of their codes, less that of all the codes, over the number of
-- signals. It is 0 where the classes lie in orthogonal subspaces. Qiu and Sapiro, "Learning transformations for
-- clustering and classification" (2015). Of the dictionaries it is the sum of their nuclear norms for each atom, which
-- lowers their rank (Ma, Wang, Xiao and Zhou, 2012).
local dictum = require "dictum"

local nuclear = {}

nuclear.options =
  { of = { default = "codes", type = "codes|dictionaries", help = "what it measures" } }

---@param batch CodedBatch
---@param options table
---@return number
function nuclear.loss(batch, options)
  local total = 0
  if options.of == "dictionaries" then
    for _, D in ipairs(batch.dictionaries) do
      total = total + D:nuclear_norm() / D:shape(2)
    end
    return total
  end
  local S = dictum.vcat(batch.codes)
  for _, class in ipairs(batch.labels:unique():tolist()) do
    total = total + S:columns(batch.labels:eq(class)):nuclear_norm()
  end
  return (total - S:nuclear_norm()) / #batch.labels
end

return nuclear
