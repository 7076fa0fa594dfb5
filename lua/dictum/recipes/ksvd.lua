-- A K-SVD dictionary for each class, which knows nothing of the other classes.
local dictum = require "dictum"

local ksvd = { sharded = true, gaps = true }

ksvd.options = dictum.options.merge(dictum.options.shared "coder", {
  atoms = { default = 256, type = "count", help = "in the dictionary of each class" },
  sparsity = { default = 4, type = "count", help = "the most atoms in a code" },
  iterations = { default = 30, type = "natural", help = "sweeps of K-SVD" },
  exact = { default = false, type = "boolean", help = "update each atom by a full SVD" },
})
ksvd.classifying = { atoms = 15, sparsity = 8, iterations = 5 }

---@param data Batches
---@param options table
---@return table
function ksvd.init(data, options)
  return { dictionaries = data:learn { atoms = options.atoms, iterations = 0 } }
end

---@param state table
---@param data Batches
---@param options table
---@return table
function ksvd.step(state, data, options)
  local dictionaries, objective, coder = {}, 0, data:coder()
  for class, D in ipairs(state.dictionaries) do
    local X = data:signals(class)
    local S = coder(D, X)
    local updated, _, info =
      dictum.ksvd_step(D, X, S, { exact = options.exact, sharded = data.sharded, mask = data.gaps })
    dictionaries[class], objective = updated, objective + info.error / #data.classes
  end
  return { dictionaries = dictionaries, objective = objective }
end

---@param state table
---@return table
function ksvd.finish(state)
  return { predictor = "residual", dictionaries = state.dictionaries }
end

return ksvd
