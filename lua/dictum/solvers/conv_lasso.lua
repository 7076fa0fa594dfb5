-- The convolutional lasso, by ADMM or by FISTA.
local admm = require "dictum.solvers.conv_admm"
local native = require "dictum.native"
local options = require "dictum.base.options"
local problems = require "dictum.solvers.conv_problem"
local progress = require "dictum.base.progress"
local text = require "dictum.base.text"

local conv_lasso = {}

---@type Declarations
conv_lasso.options = options.merge(problems.window, problems.penalty, {
  mask = {
    type = "mask",
    help = "0 where the image is missing, and may hold anything; true for its NaNs",
  },
  weights = { type = "matrix", help = "factors of lambda: one for each atom, or like the maps" },
  method = { type = "admm|fista", help = "by default admm, unless there is a stride" },
  init = { type = "matrix", help = "maps to start from" },
  rho = { type = "positive", help = "a fixed penalty for ADMM; by default it adapts" },
  tolerance = {
    type = "nonnegative",
    help = "the objective's relative fall in the last quarter of the iterations; by default 5e-4 for "
      .. "f32, and 1e-6 for f64",
  },
  iterations = { default = 2000, type = "count", help = "the most" },
})

---Both functions give maps and their objective. `finish` may improve the best that `step` gave.
---@alias ConvSolver {step: (fun(): Sparse, number), finish: (fun(codes: Sparse): Sparse, number)?}

---@param problem ConvProblem
---@param settings table<string, any>
---@return ConvSolver
local function by_admm(problem, settings)
  local codes = settings.init and native.sparse(settings.init:reshape(problem.positions, -1))
  local run =
    admm.start(problem, { codes = codes, rho = settings.rho, fixed = settings.rho ~= nil })
  return {
    step = function()
      local objective = admm.step(run)
      return run.codes, objective
    end,
    finish = function(best)
      return admm.polish(run, best)
    end,
  }
end

---Accelerated proximal gradient, restarted when the objective rises.
---@param problem ConvProblem
---@param settings table<string, any>
---@return ConvSolver
local function by_fista(problem, settings)
  local D, window = problem.D, problem.window
  local curvature = problems.curvature(function(picture)
    return native.convolve(D, native.correlate(D, picture, window), problem.back)
  end, native.randn({ problem.x:shape() }, { seed = 1, dtype = D:dtype() }))
  local Z = settings.init or native.zeros(problem.shape, { dtype = D:dtype() })
  local residual, before, momentum = problems.residual(problem, Z), math.huge, 1
  local ahead, residual_ahead = Z, residual
  local function step()
    local W = ahead + native.correlate(D, residual_ahead / curvature, window)
    local codes, objective, left = problems.shrink(problem, W, curvature)
    if objective > before then momentum = 1 end
    local next_momentum = (1 + math.sqrt(1 + 4 * momentum ^ 2)) / 2
    local push = (momentum - 1) / next_momentum
    ahead, residual_ahead = W + push * (W - Z), left + push * (left - residual)
    Z, residual, before, momentum = W, left, objective, next_momentum
    return codes, objective
  end
  return { step = step }
end

---@param D any
---@param image any
---@param given? table
---@return ConvProblem
---@return table<string, any>
local function prepare(D, image, given)
  local settings = options.check(conv_lasso.options, given)
  local problem = problems.new(D, image, settings)
  local strided = native.max(settings.stride) > 1
  if strided and settings.method == "admm" then text.fail "admm takes no stride; fista does" end
  settings.method = settings.method or strided and "fista" or "admm"
  settings.tolerance = settings.tolerance or problem.D:dtype() == "f32" and 5e-4 or 1e-6
  if settings.init then
    local init = problems.array(settings.init, "init"):astype(problem.D:dtype())
    text.within("init", problems.residual, problem, init)
    settings.init = init:reshape(problem.shape)
  end
  return problem, settings
end

---Minimises |x - convolve(D, Z)|^2 / 2 + lambda |Z|_1. Returns the maps Z, that minimum, and a table
---with the `objectives` of the `iterations`, and whether it `converged`. Give it the high part of a
---photo's `low_pass`.
---@param D MatrixLike
---@param image Picture|Array
---@param given? table
---@return Image
---@return number
---@return table
function conv_lasso.conv_lasso(D, image, given)
  local problem, settings = text.all_within("conv_lasso", prepare, D, image, given)
  local solver = (settings.method == "admm" and by_admm or by_fista)(problem, settings)
  local info, best, codes = { objectives = {}, method = settings.method }, {}, nil
  local negligible = problem.x:norm() ^ 2 * (problem.D:dtype() == "f32" and 1e-13 or 1e-28)
  local bar <close> = progress.start("conv_lasso", settings.iterations)
  repeat
    local found, objective = solver.step()
    info.objectives[#best + 1] = objective
    if not best[1] or objective <= best[#best] then codes = found end
    best[#best + 1] = math.min(objective, best[#best] or objective)
    info.converged = objective <= negligible
      or problems.has_settled(best, settings.tolerance)
        and objective <= best[#best] * (1 + settings.tolerance + 1e-6)
    bar:advance()
  until info.converged or #best == settings.iterations
  if not info.converged and not (given or {}).iterations then
    progress.note("warning: conv_lasso did not converge in %d iterations", #best)
  end
  info.iterations = #best
  local objective = best[#best]
  ---@cast codes Sparse
  if solver.finish then
    codes, objective = solver.finish(codes)
  end
  local Z = codes:dense():reshape(problem.shape)
  local maps = #problem.shape == 3 and native.as_image(Z) or Z --[[@as Image]]
  return maps, objective, info
end

return conv_lasso
