-- LC-KSVD2 (Jiang, Lin and Davis, 2011): one dictionary whose atoms keep to their classes, learnt
-- together with a linear classifier on its codes.
local dictum = require "dictum"

-- It is K-SVD on
--
--   [X; sqrt(alpha) Q; sqrt(beta) H]  with the atoms  [D; sqrt(alpha) A; sqrt(beta) W]
--
-- where H is the one-hot labels, and Q is 1 where an atom and a signal share a class. The rows of Q
-- for one class are equal, so they are kept as one, weighted by the root of their number. The
-- recipes that derive from this one leave out `alpha` or `beta`, which then counts as 0.
local lcksvd = { task = "classification", gaps = true }

lcksvd.options = dictum.options.merge(dictum.options.shared "coder", {
  atoms = {
    type = "count",
    help = "for each class; by default from 15 to 60, so that together they span the signals",
  },
  sparsity = { default = 40, type = "count", help = "the most atoms in a code" },
  ksvd_iterations = {
    default = 10,
    type = "natural",
    help = "sweeps of K-SVD within each class, for the start",
  },
  iterations = { default = 10, type = "natural", help = "sweeps of K-SVD on the stack" },
  ridge = { default = 1, type = "positive", help = "of the regression from codes to labels" },
  alpha = {
    default = 0.01,
    type = "nonnegative",
    help = "the weight of a signal's Q, times the atoms a class, over the mean |x|^2",
  },
  beta = {
    default = 0.002,
    type = "nonnegative",
    help = "the weight of its H, over the mean |x|^2",
  },
})

---@param data Batches
---@return Matrix H
local function targets(data)
  local sample = data:sample()
  return dictum.one_hot(sample.labels, #data.classes):astype(sample.signals:dtype())
end

---W = H S' (S S' + ridge I)^-1
---@param H Matrix
---@param S Sparse
---@param ridge number
---@return Matrix
local function regress(H, S, ridge)
  local turned, atoms = S:t():astype "f64", S:shape(1)
  -- Many classes make this matrix large, so the ridge is added in place.
  local gram, diagonal = S * turned, dictum.range(1, atoms ^ 2, atoms + 1)
  gram:set(diagonal, gram(diagonal) + ridge)
  return gram:solve((H * turned):t()):t():astype(H:dtype())
end

---@param data Batches
---@param options table
---@return table
function lcksvd.init(data, options)
  local atoms = options.atoms
    or math.max(15, math.min(60, math.ceil(data:sample().signals:shape(1) / #data.classes)))
  local parts = data:learn {
    atoms = atoms,
    sparsity = math.max(1, math.min(options.sparsity, atoms // 3)),
    iterations = options.ksvd_iterations,
  }
  local D, X, H, sizes = dictum.hcat(parts), data:sample().signals, targets(data), {}
  for class, part in ipairs(parts) do
    sizes[class] = part:shape(2)
  end
  local W = regress(H, (data:coder()(D, X)), options.ridge)
  local shares = (options.alpha or 0) * dictum.matrix(sizes):t() / dictum.mean(sizes)
    + (options.beta or 0)
  local known = data.gaps and X(X:isfinite()) or X
  local weights = (shares * known:norm() ^ 2 / (#known / X:shape(1))):sqrt():astype(X:dtype())
  return { stack = dictum.vcat(D, W:mul(weights)):normalise(), weights = weights }
end

---@param state table
---@param data Batches
---@return table
function lcksvd.step(state, data)
  collectgarbage() -- an earlier stack holds the product of every two atoms
  local Y = dictum.vcat(data:sample().signals, targets(data):mul(state.weights))
  local stack, _, info =
    dictum.ksvd_step(state.stack, Y, (data:coder()(state.stack, Y)), { mask = data.gaps })
  return { stack = stack, objective = info.error }
end

---@param state table
---@param data Batches
---@param options table
---@return table
function lcksvd.finish(state, data, options)
  local X = data:sample().signals
  local D, W = state.stack:rows("1:" .. X:shape(1)), state.stack:rows(X:shape(1) + 1 .. ":end")
  if (options.beta or 0) > 0 then
    W = W:div(state.weights):div(D:norm(1):maximum(1e-12))
  else
    W = regress(targets(data), (data:coder()(D:normalise(), X)), options.ridge)
  end
  return { predictor = "linear", dictionaries = { D:normalise() }, classifier = W }
end

return lcksvd
