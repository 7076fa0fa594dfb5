-- COPAR (Kong and Wang, 2012): atoms D_c for what is particular to each class, and D_0 for what is common to all. A
-- sample of class c costs (|x - Ds|^2 + |x - D_c s_c - D_0 s_0|^2 + |s of the other classes|^2) / 2 + lambda |s|_1,
-- and each two of those parts eta |D_i'D_j|^2. The least |x - D_c s_c - D_0 s_0| claims a sample.
local dictum = require "dictum"

local copar = { task = "classification" }

copar.options = {
  atoms = { default = 15, type = "count", help = "for each class" },
  shared_atoms = {
    type = "natural",
    help = "those that all classes use; by default a tenth of a sample's length, up to 5",
  },
  lambda = { default = 0.004, type = "nonnegative", help = "the lasso's penalty" },
  eta = { default = 0.0003, type = "nonnegative", help = "the weight of incoherence" },
  iterations = { default = 5, type = "natural", help = "rounds of coding and updating" },
}

local CODING_STEPS, ATOM_STEPS = 30, 10

---@param data Batches
---@param options table
---@return table
function copar.init(data, options)
  local parts = data:learn { atoms = options.atoms, sparsity = 3, iterations = 5 }
  local X = data:sample().signals
  local shared = options.shared_atoms or math.min(5, X:shape(1) // 10)
  return dictum.training.join(parts, shared > 0 and dictum.pca(X, shared):t() or nil)
end

---@param state table
---@param data Batches
---@param options table
---@return table
function copar.step(state, data, options)
  local D, X, atoms = state.dictionaries[1], data:sample().signals, state.atom_labels
  local kept = atoms:t():eq(data:sample().labels) | atoms:t():eq(0)
  local gram, pull = D:t() * D, (D:t() * X):mul(kept)
  local function term(S)
    local own = S:mul(kept)
    return (X:norm() ^ 2 + own:mul(gram * own - 2 * pull):sum() + (S - own):pow(2):sum()) / 2
  end
  local function gradient(S)
    local own = S:mul(kept)
    return (gram * own):mul(kept) - pull + S - own
  end
  local codes = dictum.lasso_proximal(D, X, {
    lambda = options.lambda,
    term = term,
    gradient = gradient,
    init = state.codes,
    iterations = CODING_STEPS,
    tolerance = 1e-6,
    warn = false,
  })
  local S, apart = codes:dense(), atoms:t():ne(atoms)
  local own = S:mul(kept)
  local squares, products = S * S:t() + own * own:t(), X * (S + own):t()
  local constant = X:norm() ^ 2 + (S - own):norm() ^ 2 / 2 + options.lambda * S:abs():sum()
  local moved, info = dictum.optim.lbfgs(function(x)
    local inner = x:t() * x
    return constant
      + (inner:mul(squares):sum() + options.eta * inner:pow(2):mul(apart):sum()) / 2
      - x:mul(products):sum()
  end, D, { iterations = ATOM_STEPS, constraint = "sphere" })
  return { dictionaries = { moved }, codes = S, objective = info.objective / X:shape(2) }
end

---@param state table
---@return table
function copar.finish(state)
  return {
    predictor = "class_residual",
    dictionaries = state.dictionaries,
    atom_labels = state.atom_labels,
  }
end

return copar
