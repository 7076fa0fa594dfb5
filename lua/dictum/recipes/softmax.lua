-- Discriminative dictionaries by the softmax loss (Mairal and others, 2008): from K-SVD
-- dictionaries, sharpen the loss while the weight of reconstruction falls.
local dictum = require "dictum"

local softmax = { sharded = true, gaps = true }

softmax.options = dictum.options.merge(dictum.options.shared "coder", {
  atoms = { default = 256, type = "count", help = "in the dictionary of each class" },
  sparsity = { default = 4, type = "count", help = "the most atoms in a code" },
  ksvd_iterations = { default = 10, type = "natural", help = "sweeps of K-SVD for the start" },
  iterations = { default = 25, type = "natural", help = "weighted MOD steps" },
  first_sharpness = { default = 10, type = "positive", help = "the sharpness at the first step" },
  sharpness = { default = 50, type = "positive", help = "at the last step; the paper's lambda" },
  first_gamma = { default = 1, type = "positive", help = "gamma at the first step" },
  gamma = {
    default = 0.05,
    type = "positive",
    help = "the weight of reconstruction at the last step",
  },
})
softmax.classifying = { atoms = 15, sparsity = 8, iterations = 5 }

---@param data Batches
---@param options table
---@return table
function softmax.init(data, options)
  return {
    dictionaries = data:learn { atoms = options.atoms, iterations = options.ksvd_iterations },
  }
end

---@param state table
---@param data Batches
---@param options table
---@return table
function softmax.step(state, data, options)
  local geometric, count = dictum.schedule.geometric, options.iterations
  local sharpness = geometric(options.first_sharpness, options.sharpness, count)(state.iteration)
  local gamma = geometric(options.first_gamma, options.gamma, count)(state.iteration)
  local term = dictum.terms.softmax { sharpness = sharpness, gamma = gamma }
  local dictionaries, info = dictum.optim.weighted_mod(state.dictionaries, data, term)
  return {
    dictionaries = dictionaries,
    sharpness = sharpness,
    gamma = gamma,
    objective = info.objective,
    condition = info.condition,
    step = info.step,
  }
end

---@param state table
---@return table
function softmax.finish(state)
  return { predictor = "residual", dictionaries = state.dictionaries }
end

return softmax
