-- A few steps of ISTA whose dictionaries and thresholds can be learnt (Gregor and LeCun, 2010):
--
--   Z <- soft(Z + A_k'(x - B_k Z), t_k),   from Z = 0.
local native = require "dictum.native"
local options = require "dictum.base.options"
local problems = require "dictum.solvers.conv_problem"
local text = require "dictum.base.text"

local unrolled = {}

---@type Declarations
local window_options = options.merge(problems.window, {
  size = {
    type = "any",
    help = "of an atom, to code whole pictures; without it, signals are columns",
  },
})

---@type Declarations
unrolled.unroll_options = options.merge(window_options, {
  steps = { default = 10, type = "count", most = 10000, help = "of ISTA" },
  lambda = { default = 0.1, type = "positive", help = "of the lasso that they start to solve" },
  tied = { default = false, type = "boolean", help = "all steps share one dictionary" },
})

---@param D Matrix
---@param settings table<string, any>
---@return number
local function curvature_of(D, settings)
  local noise = { seed = 1, dtype = D:dtype() }
  if not settings.size then
    return problems.curvature(function(x)
      return D * (D:t() * x)
    end, native.randn(D:shape(1), 1, noise))
  end
  local window = options.merge(options.pick(problems.window, settings), { boundary = "wrap" })
  local axes = type(settings.size) == "table" and #settings.size or 2
  local sides = {}
  for axis = 1, axes do
    local side = type(settings.size) == "table" and settings.size[axis] or settings.size
    sides[axis] = options.accept("size", "count", side) > 1 and (axes == 2 and 32 or 12) or 1
  end
  sides[axes + 1] = D:shape(2)
  return problems.curvature(function(Z)
    return native.correlate(D, native.convolve(D, Z, window), window)
  end, native.randn(sides, noise))
end

---The parameters of `unrolled` with which it is ISTA on the dictionary D: lists of `analysis` and
---`synthesis` dictionaries, and `log_thresholds` (atoms x steps). If they are tied, there is one
---`synthesis` dictionary, and a `log_step`. `grad` and the optimisers take the table as it is.
---@param D MatrixLike
---@param given? table
---@return table
function unrolled.unroll(D, given)
  return text.within("unroll", function()
    local settings = options.check(unrolled.unroll_options, given)
    D = native.real_matrix(D, "the dictionary")
    local step = 1 / curvature_of(D, settings)
    local parameters = {
      synthesis = { D },
      log_thresholds = native.full(
        D:shape(2),
        settings.steps,
        math.log(step * settings.lambda),
        { dtype = D:dtype() }
      ),
    }
    if settings.tied then return options.merge(parameters, { log_step = math.log(step) }) end
    parameters.analysis = {}
    for k = 1, settings.steps do
      parameters.analysis[k], parameters.synthesis[k] = step * D, D:copy()
    end
    return parameters
  end)
end

---@type Declarations
unrolled.unrolled_options =
  options.merge(window_options, { nonnegative = problems.penalty.nonnegative })

---The two halves of a step, on columns or on pictures.
---@param x any
---@param settings table<string, any>
---@return fun(A: Matrix, residual: any, Z: any, thresholds: Matrix): any
---@return fun(B: Matrix, Z: any): any
local function halves(x, settings)
  if not settings.size then
    if select(3, x:shape()) then
      text.fail "pictures need the `size` and `stride` that `unroll` had"
    end
    return function(A, residual, Z, thresholds)
      local moved = Z and Z + A:t() * residual or A:t() * residual
      return native.soft_threshold(moved, thresholds, { nonnegative = settings.nonnegative })
    end, function(B, Z)
      return B * Z
    end
  end
  local axes = type(settings.size) == "table" and #settings.size or 2
  local back = options.pick(problems.window, settings)
  back.shape = table.move({ x:shape() }, 1, axes, 1, {})
  return function(A, residual, Z, thresholds)
    return native.ista_step(A, residual, Z, thresholds, settings)
  end, function(B, Z)
    return native.convolve(B, Z, back)
  end
end

---Codes signals, or with `size` pictures, by the steps that `unroll` made; give both the same `size` and `stride`.
---Returns the dense codes and what the last dictionary rebuilds from them. Both have derivatives in the
---parameters and in x.
---@param parameters table
---@param x any
---@param given? table
---@return any codes
---@return any rebuilt
function unrolled.unrolled(parameters, x, given)
  return text.all_within("unrolled", function()
    local settings = options.check(unrolled.unrolled_options, given)
    if type(parameters) ~= "table" or not (parameters.synthesis and parameters.log_thresholds) then
      text.fail(
        "the parameters must be a table from dictum.unroll, not %s",
        text.describe(parameters)
      )
    end
    local synthesis, thresholds = parameters.synthesis, parameters.log_thresholds:exp()
    local tied = parameters.log_step and native.exp(parameters.log_step) * synthesis[1]
    local shrink, rebuild = halves(options.accept("x", "matrix", x), settings)
    local Z, rebuilt = nil, nil
    for k = 1, thresholds:shape(2) do
      Z = shrink(tied or parameters.analysis[k], Z and x - rebuilt or x, Z, thresholds:column(k))
      rebuilt = rebuild(synthesis[tied and 1 or k], Z)
    end
    return Z, rebuilt
  end)
end

return unrolled
