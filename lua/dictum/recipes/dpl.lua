-- Projective dictionary pair learning (Gu, Zhang, Zuo and Feng, 2014). Each class c has atoms D_c, and a map P_c
-- that codes in one product. With A_c standing in for P_c X_c, it minimises the sum over the classes of
-- |X_c - D_c A_c|^2 + tau |P_c X_c - A_c|^2 + others |P_c X_others|^2 + ridge |P_c|^2, for atoms in the unit ball. The
-- least |x - D_c P_c x| claims a sample.
local dictum = require "dictum"

local dpl = { task = "classification" }

dpl.options = {
  atoms = { default = 15, type = "count", help = "for each class" },
  tau = { default = 0.3, type = "positive", help = "how closely P_c must give the codes" },
  others = {
    default = 0.03,
    type = "nonnegative",
    help = "the weight of what P_c gives for other classes",
  },
  ridge = { default = 0.003, type = "positive", help = "the weight of |P_c|^2" },
  iterations = {
    default = 10,
    type = "natural",
    help = "rounds of the codes, the maps and the atoms",
  },
}

---W_c = tau X_c' (tau X_c X_c' + others X_others X_others' + ridge I)^-1, since the best P_c is A_c W_c. That matrix
---differs from one for all classes by a multiple of X_c X_c', so a small class needs only a small system.
---@param data Batches
---@param options table
---@return Matrix[]
local function regressors(data, options)
  local X, list, extra = data:sample().signals:astype "f64", {}, options.tau - options.others
  local common = options.others * X * X:t() + options.ridge * dictum.eye(X:shape(1))
  local inverse = common:inv()
  for class in ipairs(data.classes) do
    local own = data:signals(class):astype "f64"
    if own:shape(2) < own:shape(1) then
      local solved = own:t() * inverse
      list[class] = options.tau * (dictum.eye(own:shape(2)) + extra * solved * own):solve(solved)
    else
      list[class] = options.tau * (common + extra * own * own:t()):solve(own):t()
    end
  end
  return list
end

---The codes that are best for the atoms, and are drawn to `mapped`.
---@param D Matrix
---@param X Matrix
---@param mapped Matrix|number
---@param tau number
---@return Matrix
local function code(D, X, mapped, tau)
  return (D:t() * D + tau * dictum.eye(D:shape(2))):solve(D:t() * X + tau * mapped)
end

---@param data Batches
---@param options table
---@return table
function dpl.init(data, options)
  local start, atoms, maps =
    data:learn { atoms = options.atoms, sparsity = 3, iterations = 5 }, {}, {}
  local fixed = regressors(data, options)
  for class, W in ipairs(fixed) do
    atoms[class] = start[class]:astype "f64"
    maps[class] = code(atoms[class], data:signals(class), 0, options.tau) * W
  end
  return { dictionaries = atoms, maps = maps, regressors = fixed }
end

---@param state table
---@param data Batches
---@param options table
---@return table
function dpl.step(state, data, options)
  local atoms, maps, objective = {}, {}, 0
  for class, D in ipairs(state.dictionaries) do
    local X = data:signals(class)
    local A = code(D, X, state.maps[class] * X, options.tau)
    atoms[class], maps[class] =
      dictum.online_update(D, X, A, nil, { replace = false }):atoms(), A * state.regressors[class]
    objective = objective
      + (X - atoms[class] * A):norm() ^ 2
      + options.tau * (maps[class] * X - A):norm() ^ 2
      - options.others * (maps[class] * X):norm() ^ 2
  end
  local P, X = dictum.vcat(maps), data:sample().signals
  objective = objective + options.others * (P * X):norm() ^ 2 + options.ridge * P:norm() ^ 2
  return { dictionaries = atoms, maps = maps, objective = objective / X:shape(2) }
end

---@param state table
---@param data Batches
---@return table
function dpl.finish(state, data)
  local joined, dtype = dictum.training.join(state.dictionaries), data:sample().signals:dtype()
  return {
    predictor = "class_residual",
    dictionaries = { joined.dictionaries[1]:astype(dtype) },
    atom_labels = joined.atom_labels,
    projection = dictum.vcat(state.maps):astype(dtype),
    relative = false,
  }
end

return dpl
