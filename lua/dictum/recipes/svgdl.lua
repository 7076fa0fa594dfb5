-- Support vector guided dictionary learning (Cai, Zuo, Zhang, Feng and Wang, 2014). It minimises
-- |X - DS|^2 + ridge |S|^2 + guide (|W|^2 + 2 C times the squared hinge losses of W S + b), where each row of W
-- parts a class from the rest, for atoms in the unit ball. A new sample is coded by ridge regression.
local dictum = require "dictum"

local svgdl = { task = "classification" }

svgdl.options = {
  atoms = { default = 15, type = "count", help = "for each class" },
  ridge = { default = 0.01, type = "positive", help = "the weight of |s|^2" },
  guide = {
    default = 0.001,
    type = "nonnegative",
    help = "that of the support vector machine's objective",
  },
  C = { default = 5, type = "positive", help = "that of its losses beside |w|^2 / 2" },
  iterations = {
    default = 10,
    type = "natural",
    help = "rounds of the codes, the atoms and the machine",
  },
}

local CODING_STEPS, MACHINE_STEPS = 5, 15

---(D'D + ridge I)^-1 D'
---@param D Matrix
---@param ridge number
---@return Matrix
local function projection(D, ridge)
  return (D:t() * D + ridge * dictum.eye(D:shape(2))):solve(D:t()):astype(D:dtype())
end

---@param data Batches
---@return Matrix signs 1 in the row of a sample's class, and -1 in the others
local function signs_of(data)
  return (2 * dictum.one_hot(data:sample().labels) - 1):astype(data:sample().signals:dtype())
end

---@param machine {W: Matrix, b: Matrix}
---@param S Matrix
---@param signs Matrix
---@param C number
---@return table machine
---@return {objective: number}
local function fit_machine(machine, S, signs, C)
  return dictum.optim.lbfgs(function(x)
    return x.W:pow(2):sum() + 2 * C * (1 - signs:mul(x.W * S + x.b)):hinge():pow(2):sum()
  end, machine, { iterations = MACHINE_STEPS })
end

---@param data Batches
---@param options table
---@return table
function svgdl.init(data, options)
  local D, signs =
    dictum.hcat(data:learn { atoms = options.atoms, sparsity = 3, iterations = 5 }), signs_of(data)
  local S = projection(D, options.ridge) * data:sample().signals
  local machine =
    { W = dictum.zeros(#data.classes, D:shape(2), { dtype = S:dtype() }), b = signs:mean(2) }
  return { dictionaries = { D }, S = S, machine = (fit_machine(machine, S, signs, options.C)) }
end

---A squared hinge is at most the squared distance to a target: the present score if that is past the margin, and else
---the margin. So each step of the codes is one least-squares problem for all the samples, and lowers the objective.
---@param state table
---@param data Batches
---@param options table
---@return table
function svgdl.step(state, data, options)
  local X, D, S, W, b =
    data:sample().signals, state.dictionaries[1], state.S, state.machine.W, state.machine.b
  local signs, pull = signs_of(data), 2 * options.guide * options.C
  local curvature = D:t() * D + pull * W:t() * W + options.ridge * dictum.eye(D:shape(2))
  local inverse = curvature:inv():astype(X:dtype())
  local plain, guided = inverse * D:t() * X, pull * inverse * W:t()
  for _ = 1, CODING_STEPS do
    S = plain + guided * (signs:mul(signs:mul(W * S + b):maximum(1)) - b)
  end
  D = dictum.online_update(D, X, S, nil, { replace = false }):atoms()
  local machine, info = fit_machine(state.machine, S, signs, options.C)
  local objective = (X - D * S):norm() ^ 2
    + options.ridge * S:norm() ^ 2
    + options.guide * info.objective
  return { dictionaries = { D }, S = S, machine = machine, objective = objective / X:shape(2) }
end

---@param state table
---@param _ Batches
---@param options table
---@return table
function svgdl.finish(state, _, options)
  return {
    predictor = "plane",
    dictionaries = state.dictionaries,
    projection = projection(state.dictionaries[1], options.ridge),
    classifier = state.machine.W,
    bias = state.machine.b,
  }
end

return svgdl
