-- Low-rank shared dictionary learning (Vu and Monga, 2017): `fddl` on what is left of the samples once shared atoms
-- D_0 have taken their part. Those cost eta times their nuclear norm, and their codes `fisher` / 2 times their
-- scatter, so that they hold only what does not tell the classes apart.
local dictum = require "dictum"

local lrsdl = { task = "classification" }

lrsdl.options = {
  atoms = { default = 15, type = "count", help = "for each class" },
  shared_atoms = {
    type = "natural",
    help = "those that all classes use; by default a tenth of a sample's length, up to 5",
  },
  lambda = { default = 0.002, type = "nonnegative", help = "the lasso's penalty" },
  fisher = {
    type = "nonnegative",
    help = "the weight of Fisher's criterion; by default 0.2, or less for under 100 features",
  },
  eta = { default = 0.01, type = "nonnegative", help = "that of the shared atoms' nuclear norm" },
  mean_weight = {
    default = 0.5,
    type = "nonnegative",
    help = "when predicting, that of a code's distance from its class's mean",
  },
  iterations = { default = 5, type = "natural", help = "rounds of coding and updating" },
}

local CODING_STEPS, SHARED_STEPS, ANCHOR = 30, 30, 1e-4

---@param data Batches
---@param options table
---@return table
function lrsdl.init(data, options)
  local parts = data:learn { atoms = options.atoms, sparsity = 3, iterations = 5 }
  local X = data:sample().signals
  local shared = options.shared_atoms or math.min(5, X:shape(1) // 10)
  local state = dictum.training.join(parts, shared > 0 and dictum.pca(X, shared):t() or nil)
  -- Short samples leave small errors, which a heavy criterion would drown.
  return dictum.options.merge(
    state,
    { fisher = options.fisher or math.min(0.2, 0.002 * X:shape(1)) }
  )
end

---The gradient, in the codes, of all that is smooth in the cost but |X - DS|^2 / 2. It is linear, plus a constant.
---@param D Matrix
---@param sample Sample
---@param atoms Matrix
---@param fisher number
---@return fun(S: Matrix): Matrix
local function slope_of(D, sample, atoms, fisher)
  local labels, shared = sample.labels, atoms:t():eq(0)
  local kept, gram = atoms:t():eq(labels) | shared, D:t() * D
  local blocks, pull =
    dictum.sparse(gram:mul(atoms:t():eq(atoms))), (D:t() * sample.signals):mul(kept)
  local sizes = select(2, labels:unique()):astype(D:dtype())
  return function(S)
    local own, mean = S:mul(kept), S:mean(2)
    local class_means = dictum.scatter_add(S, labels):div(sizes):columns(labels)
    local scatter = dictum.where(shared, S - mean, 2 * (S - class_means) + mean)
    return (gram * own):mul(kept) - pull + blocks * (S - own) + fisher * scatter
  end
end

---Proximal steps on |Y - D S|^2 + eta |D|_*, each followed by a return to the unit ball.
---@param D Matrix
---@param Y Matrix
---@param S Matrix
---@param eta number
---@return Matrix
local function update_shared(D, Y, S, eta)
  if #D == 0 then return D end
  local squares, products = S * S:t(), Y * S:t()
  local curvature = squares:eigen():max() + ANCHOR
  for _ = 1, SHARED_STEPS do
    D = dictum.optim.project(
      dictum.prox.nuclear(D - (D * squares - products) / curvature, eta / (2 * curvature)),
      "ball"
    )
  end
  return D
end

---@param state table
---@param data Batches
---@param options table
---@return table
function lrsdl.step(state, data, options)
  local D, sample, labels = state.dictionaries[1], data:sample(), state.atom_labels
  local X, slope = sample.signals, slope_of(D, sample, labels, state.fisher)
  local codes, costs = dictum.lasso_proximal(D, X, {
    lambda = options.lambda,
    gradient = slope,
    init = state.codes,
    iterations = CODING_STEPS,
    tolerance = 1e-6,
    warn = false,
  })
  local all = codes:dense()
  local shared, atoms = labels:eq(0), labels(labels:ne(0))
  local D0, S0, D1, S = D:columns(shared), all:rows(shared), D:columns(~shared), all:rows(~shared)
  -- A quadratic's value follows from its gradients there and at 0.
  local objective = costs:sum()
    + (X:norm() ^ 2 + all:mul(slope(all) + slope(0 * all)):sum()) / 2
    + options.eta * (#D0 > 0 and D0:nuclear_norm() or 0)
  -- The cost is quadratic in the classes' atoms. A small pull towards the old ones keeps unused ones in place.
  local own = atoms:t():eq(sample.labels)
  local gram = (S * S:t()):mul(1 + atoms:t():eq(atoms)) + ANCHOR * dictum.eye(#atoms)
  D1 = gram:solve(S:mul(1 + own) * (X - D0 * S0):t() + ANCHOR * D1:t()):t():astype(X:dtype())
  D0 = update_shared(D0, X - D1 * S:mul(1 + own) / 2, S0, options.eta)
  return {
    dictionaries = { dictum.hcat(D0, D1:normalise()) },
    codes = dictum.vcat(S0, S:mul(D1:norm(1):t())),
    objective = objective / X:shape(2),
  }
end

---@param state table
---@param data Batches
---@param options table
---@return table
function lrsdl.finish(state, data, options)
  local result = {
    predictor = "class_residual",
    dictionaries = state.dictionaries,
    atom_labels = state.atom_labels,
  }
  if not state.codes then return result end
  local labels, shared = data:sample().labels, state.atom_labels:eq(0)
  local means = dictum.scatter_add(state.codes, labels):div(select(2, labels:unique()))
  result.means, result.mean_weight = means, options.mean_weight
  if shared:any() then
    result.shared_weight = state.fisher
    means:set(shared, ":", state.codes:rows(shared):mean(2))
  end
  return result
end

return lrsdl
