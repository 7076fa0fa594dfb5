-- Accelerated proximal gradient (FISTA) with backtracking, restarted when it overshoots.
local grad = require "dictum.autodiff.grad"
local native = require "dictum.native"
local options = require "dictum.base.options"
local penalties = require "dictum.solvers.penalties"
local progress = require "dictum.base.progress"
local text = require "dictum.base.text"

local proximal = {}

---@type Declarations
proximal.options = {
  lambda = { default = 0.1, type = "nonnegative", help = "the weight of the penalty" },
  prox = {
    default = "l1",
    type = "any",
    help = "one of `dictum.prox` or its name, `{one of those, key = value}`, or your own function of Z and t",
  },
  penalty = {
    type = "function",
    help = "the value of your own at S, for the costs and the objective",
  },
  term = {
    type = "function",
    help = "a smooth function of all the codes, which `dictum.grad` takes",
  },
  gradient = { type = "function", help = "the gradient of that term, in place of `dictum.grad`" },
  nonnegative = { default = false, type = "boolean", help = "keep the codes at 0 or above" },
  init = {
    type = "matrix",
    help = "codes to start from; by default the lasso's, or 0 with another penalty",
  },
  tolerance = {
    type = "positive",
    help = "of `violation`; by default 1e-3 for f32 and 1e-6 for f64",
  },
  warn = { default = true, type = "boolean", help = "if it does not converge" },
  iterations = { default = 5000, type = "count", help = "the most steps" },
}

---The worst violation of the lasso's optimality conditions.
---@param S Matrix
---@param slope Matrix of the smooth part
---@param penalty Penalty
---@param lambda number
---@return number
local function violation_of(S, slope, penalty, lambda)
  return native.where(S:ne(0), slope + lambda * S:sign(), penalty.step(-slope, lambda)):abs():max()
end

---@param S Matrix
---@param settings table<string, any>
---@return Matrix
local function slope_of_term(S, settings)
  local value = 0
  local gradient
  if settings.gradient then
    gradient = native.matrix(settings.gradient(S), { dtype = S:dtype() })
    if gradient:shape(1) ~= S:shape(1) or gradient:shape(2) ~= S:shape(2) then
      text.fail(
        "the codes are %dx%d, but `gradient` gave %dx%d",
        S:shape(1),
        S:shape(2),
        gradient:shape()
      )
    end
  else
    value, gradient = grad.grad(settings.term, S)
  end
  if (value + gradient:norm()) * 0 ~= 0 then text.fail "the term or its gradient is not finite" end
  return gradient
end

---@param D Matrix
---@param X Matrix
---@param S Matrix
---@param penalty Penalty
---@param settings table<string, any>
---@return Matrix S
---@return table info
local function descend(D, X, S, penalty, settings)
  local gram, correlations, lambda = D:t() * D, D:t() * X, settings.lambda
  local function slope_at(codes)
    local slope = gram * codes - correlations
    return (settings.term or settings.gradient) and slope + slope_of_term(codes, settings) or slope
  end
  local tolerance = settings.tolerance or S:dtype() == "f32" and 1e-3 or 1e-6
  local scale, is_lasso = math.max(correlations:abs():max(), 1e-30), penalty.name == "l1"
  local ahead, slope, momentum, curvature = S, slope_at(S), 1, math.max(gram:diag():max(), 1e-30)
  local violation, iterations =
    is_lasso and violation_of(S, slope, penalty, lambda) / scale or math.huge, 0
  while violation > tolerance and iterations < settings.iterations do
    local moved = penalty.step(ahead - slope / curvature, lambda / curvature)
    local step, slope_there = moved - ahead, slope_at(moved)
    iterations = iterations + 1
    -- Slopes show the curvature long after differences of the objective have sunk into rounding.
    if step:mul(slope_there - slope):sum() > curvature * step:norm() ^ 2 then
      curvature = 2 * curvature
    else
      if step:mul(moved - S):sum() < 0 then momentum = 1 end
      local next_momentum = (1 + math.sqrt(1 + 4 * momentum ^ 2)) / 2
      -- The step shows one subgradient of any penalty at its end: minus the slope, less curvature times the step.
      violation = (
        is_lasso and violation_of(moved, slope_there, penalty, lambda)
        or (slope_there - slope - curvature * step):abs():max()
      ) / scale
      ahead = moved + (momentum - 1) / next_momentum * (moved - S)
      S, momentum, slope = moved, next_momentum, slope_at(ahead)
    end
  end
  return S, { iterations = iterations, violation = violation, converged = violation <= tolerance }
end

---@param D MatrixLike
---@param X MatrixLike
---@param given? table
---@return Sparse
---@return Matrix
---@return table
local function solve(D, X, given)
  local settings = options.check(proximal.options, given)
  if native.type(D) == "Traced" or native.type(X) == "Traced" then
    text.fail "it has no derivative; dictum.lasso has one"
  end
  local penalty = penalties.read(settings)
  -- With no atom past this lambda, the lasso only checks the arguments.
  local lambda = penalty.name == "l1" and settings.lambda or 1e300
  local start, costs = native.lasso(D, X, { lambda = lambda, nonnegative = settings.nonnegative })
  if #costs == 0 then
    return start, costs, { objective = 0, iterations = 0, violation = 0, converged = true }
  end
  local like = { dtype = start:dtype() }
  D, X = native.matrix(D, like), native.matrix(X, like)
  local S, info = descend(D, X, native.matrix(settings.init or start, like), penalty, settings)
  if not info.converged and settings.warn then
    progress.note(
      "warning: lasso_proximal did not converge; the worst violation is %.2g",
      info.violation
    )
  end
  costs = ((X - D * S):norm(1):pow(2) / 2 + settings.lambda * penalty.costs(S)):astype(like.dtype)
  info.objective = costs:sum() + (settings.term and native.sum((settings.term(S))) or 0)
  return native.sparse(S), costs, info
end

---Minimises |X - DS|^2 / 2 + lambda penalty(S) + term(S) over all the codes together, where the penalty
---is by default |S|_1. A projection takes its arguments by name, as in `{"box", low = 0, high = 1}`, and no
---lambda. Returns the codes, a row of their costs without the term, and a table with the `objective`,
---`iterations`, `violation` and `converged`.
---@param D MatrixLike
---@param X MatrixLike
---@param given? table
---@return Sparse
---@return Matrix
---@return table
function proximal.lasso_proximal(D, X, given)
  return text.all_within("lasso_proximal", solve, D, X, given)
end

return proximal
