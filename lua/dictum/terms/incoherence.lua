-- The mean over pairs of classes of |D_i'D_j|^2, for each pair of their atoms. Ramirez, Sprechmann
-- and Sapiro, "Classification and clustering via dictionary learning with structured incoherence
-- and shared features" (2010).
local dictum = require "dictum"

local incoherence = {}

---The sum of the inner products of the DD', which costs length^2 for each dictionary.
---@param scaled Matrix[]
---@return number
local function by_outer_products(scaled)
  local earlier, total = nil, 0
  for _, D in ipairs(scaled) do
    local outer = D * D:t()
    if earlier then total = total + outer:mul(earlier):sum() end
    earlier = earlier and earlier + outer or outer
  end
  return total
end

---The same from the Gram matrix of all the atoms, less its diagonal blocks.
---@param scaled Matrix[]
---@return number
local function by_gram(scaled)
  local all = dictum.hcat(scaled)
  local total = (all:t() * all):pow(2):sum()
  for _, D in ipairs(scaled) do
    total = total - (D:t() * D):pow(2):sum()
  end
  return total / 2
end

---The same for the classes' parts of one dictionary.
---@param D Matrix
---@param labels Matrix
---@return number
local function between_classes(D, labels)
  local sizes = dictum.scatter_add(dictum.ones(1, #labels, { dtype = D:dtype() }), labels)
  local scaled, count = D:div(sizes(labels):sqrt()), sizes:nnz()
  return (scaled:t() * scaled):pow(2):mul(labels:t():ne(labels)):sum()
    / math.max(1, count * (count - 1))
end

---@param batch CodedBatch
---@return number
function incoherence.loss(batch)
  if batch.atom_labels then return between_classes(batch.dictionaries[1], batch.atom_labels) end
  local count, scaled, atoms = #batch.dictionaries, {}, 0
  for class, D in ipairs(batch.dictionaries) do
    if D:shape(1) ~= batch.dictionaries[1]:shape(1) then
      error("incoherence: the dictionaries must have atoms of one length", 0)
    end
    scaled[class], atoms = D / math.sqrt(D:shape(2)), atoms + D:shape(2)
  end
  local sum = atoms ^ 2 < count * scaled[1]:shape(1) ^ 2 and by_gram or by_outer_products
  return sum(scaled) / math.max(1, count * (count - 1) / 2)
end

return incoherence
