-- Sparse representation classification (Wright and others, 2009): code a sample with the training
-- samples, and take the class whose share of the code leaves the least residual.
local dictum = require "dictum"

local src = { task = "classification", gaps = true, init = dictum.training.exemplars }

src.options = dictum.options.merge(dictum.options.shared("exemplars", "coder"), {
  lambda = { default = 0.002, type = "positive", help = "the lasso's penalty" },
  sparsity = { type = "count", help = "code by OMP with this many atoms, in place of the lasso" },
})

function src.step() end

---The group lasso's groups are by default the classes.
---@param state table
---@param data Batches
---@return table
function src.finish(state, data)
  local coder = data:coder()
  local needs_groups = coder.options.groups and not coder.settings.groups
  return {
    predictor = "class_residual",
    dictionaries = state.dictionaries,
    atom_labels = state.atom_labels,
    coder = needs_groups and dictum.coder(coder, { groups = state.atom_labels }) or nil,
  }
end

return src
