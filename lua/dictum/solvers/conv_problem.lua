-- A convolutional lasso, checked and in one type: |mask (x - convolve(D, Z))|^2 / 2 + lambda |weights Z|_1.
local native = require "dictum.native"
local options = require "dictum.base.options"
local text = require "dictum.base.text"

---@class ConvProblem
---@field D Matrix
---@field x Array sides x channels, and perhaps x batch; 0 where it is missing
---@field mask? Array of 0 and 1
---@field weights Matrix|Array a column with one for each atom, or an Array like the maps
---@field lambda number
---@field nonnegative boolean
---@field window table the options of `correlate`
---@field back table those of `convolve`
---@field shape integer[] of the maps
---@field positions integer in one map

local problems = {}

---@type Declarations
problems.window = {
  size = {
    type = "any",
    help = "of an atom: a side, {rows, cols}, or {rows, cols, slices}; by default square",
  },
  stride = { default = 1, type = "any", help = "pixels between positions: one number, or a list" },
  boundary = { default = "zero", type = "zero|reflect|wrap|valid", help = "as for `convolve`" },
}

---@type Declarations
problems.penalty = {
  lambda = { default = 0.1, type = "nonnegative", help = "the weight of |Z|_1" },
  nonnegative = { default = false, type = "boolean", help = "keep the codes at 0 or above" },
}

---@param value any
---@param name string
---@return Array
function problems.array(value, name)
  if native.type(value) == "Traced" then
    text.fail("it has no derivative with respect to %s; dictum.unrolled has one", name)
  end
  return text.within(name, native.array, options.accept(name, "matrix", value))
end

---@param sides integer[]
---@return string
local function spelt(sides)
  return table.concat(sides, "x")
end

---Whether each side of `part` is that of `whole`, or 1.
---@param part Array
---@param whole integer[]
---@return boolean
local function stretches(part, whole)
  for axis, side in ipairs { part:shape() } do
    if side ~= 1 and side ~= whole[axis] then return false end
  end
  return true
end

---@param given any
---@param x Array
---@return Array
local function mask_of(given, x)
  local mask = problems.array(given, "the mask")
  if not stretches(mask, { x:shape() }) then
    text.fail("the mask is %s but the image is %s", spelt { mask:shape() }, spelt { x:shape() })
  end
  if not mask:isfinite():all() then text.fail "the mask holds NaN or infinity" end
  return mask:ne(0)
end

---@param given any
---@param shape integer[]
---@param atoms integer
---@param dtype string
---@return Matrix|Array
local function weights_of(given, shape, atoms, dtype)
  if not given then return native.ones(atoms, 1, { dtype = dtype }) end
  local weights = problems.array(given, "the weights"):astype(dtype)
  if not (weights:isfinite():all() and weights:ge(0):all()) then
    text.fail "the weights must be finite, and 0 or more"
  end
  if #weights == atoms and math.max(weights:shape()) == atoms then
    return weights:reshape(atoms, 1)
  end
  if not stretches(weights, shape) then
    local message = "the weights are %s; give one for each of the %d atoms, or the maps' shape, %s"
    text.fail(message, spelt { weights:shape() }, atoms, spelt(shape))
  end
  return weights + native.zeros(shape, { dtype = dtype })
end

---@param size integer[]
---@param x Array
function problems.refuse_size(size, x)
  local is_turned = #size == 2 and size[1] <= x:shape(2) and size[2] <= x:shape(1)
  local advice = is_turned and "; :t() on it would fit"
    or math.min(x:shape(1), x:shape(2)) == 1 and "; for a signal, `size` is {1, length} or {length, 1}"
    or ""
  text.fail(
    "atoms of %s do not fit into the image of %s%s",
    spelt(size),
    spelt { x:shape() },
    advice
  )
end

---@param D any
---@param image any
---@param settings table<string, any>
---@return ConvProblem
function problems.new(D, image, settings)
  local atoms, x = problems.array(D, "the dictionary"), problems.array(image, "the image")
  local dtype = (atoms:dtype() == "f64" or x:dtype() == "f64") and "f64"
    or (atoms:dtype() == "f32" or x:dtype() == "f32") and "f32"
    or "f64"
  local mask = settings.mask and mask_of(settings.mask == true and x:isfinite() or settings.mask, x)
  x = (mask and native.where(mask, x, 0) or x):astype(dtype) --[[@as Array]]
  local window = options.pick(problems.window, settings)
  local shape, size = native.map_shape(atoms --[[@as Matrix]], x, window)
  local given, sides, positions = { x:shape() }, {}, 1
  for axis = 1, #shape do
    sides[axis] = given[axis] or 1
    if sides[axis] == 1 and (size[axis] or 1) > 1 then problems.refuse_size(size, x) end
    positions = positions * (axis <= #size and shape[axis] or 1)
  end
  window.size = size
  return {
    D = atoms:astype(dtype),
    x = x:reshape(sides),
    mask = mask and mask:astype(dtype),
    weights = weights_of(settings.weights, shape, atoms:shape(2), dtype),
    lambda = settings.lambda,
    nonnegative = settings.nonnegative,
    window = window,
    back = options.merge(window, { shape = table.move(sides, 1, #size, 1, {}) }),
    shape = shape,
    positions = positions,
  }
end

---@param problem ConvProblem
---@param picture Array
---@return Array
function problems.masked(problem, picture)
  return problem.mask and picture:mul(problem.mask) or picture
end

---What the maps leave of the picture, where that is not missing.
---@param problem ConvProblem
---@param Z Array|Sparse
---@return Array
function problems.residual(problem, Z)
  return problems.masked(problem, problem.x - native.convolve(problem.D, Z, problem.back))
end

---The end of a proximal step of the size 1 / curvature: W becomes its soft threshold.
---@param problem ConvProblem
---@param W Array
---@param curvature number
---@return Sparse codes the same
---@return number objective
---@return Array residual
function problems.shrink(problem, W, curvature)
  local codes, sums = native.split_maps(W, problem.weights, {
    positions = problem.positions,
    factor = problem.lambda / curvature,
    keep = 0,
    nonnegative = problem.nonnegative,
  })
  local left = problems.residual(problem, codes)
  return codes, left:norm() ^ 2 / 2 + curvature * sums.penalty, left
end

---An estimate from above of the greatest eigenvalue of D'D, by the power method.
---@param apply fun(picture: any): any D D'
---@param start any
---@return number
function problems.curvature(apply, start)
  local STEPS, MARGIN = 20, 1.05
  local picture, size = start, start:norm()
  for _ = 1, STEPS do
    if size == 0 then return 1 end
    picture = apply(picture / size)
    size = picture:norm()
  end
  return size > 0 and MARGIN * size or 1
end

---Whether the best objective has fallen by no more than `tolerance` of itself in the last quarter of
---the iterations, or in the last 10. Where the error falls as 1 / k^2 or faster, about as much is left.
---@param best number[] after each iteration
---@param tolerance number
---@return boolean
function problems.has_settled(best, tolerance)
  local earlier = best[#best - math.max(10, #best // 4)]
  return earlier ~= nil and earlier - best[#best] <= tolerance * best[#best]
end

return problems
