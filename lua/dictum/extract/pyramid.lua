-- Spatial pyramids of sparse codes (Yang and others 2009; Wang and others 2010): dense SIFT,
-- coded with one codebook, and the root of the greatest coefficient of each atom in 1x1, 2x2 and
-- 4x4 cells.
local kmeans = require "dictum.solvers.kmeans"
local native = require "dictum.native"
local progress = require "dictum.base.progress"

local pyramid = {}

---@type Declarations
pyramid.options = {
  codebook = { default = 1024, type = "count", help = "for `pyramid`, the atoms that code SIFT" },
  coder = { default = "lasso", type = "llc|lasso", help = "for `pyramid`, how they do" },
}

local LONGER_SIDE, STEP, SIZES, LEVELS = 300, 6, { 16, 24 }, { 1, 2, 4 }
local SAMPLED_IMAGES, SIGNALS_AN_ATOM = 500, 100
local KNEE, FULL_CONTRAST, LAMBDA = 0.02, 0.5, 0.3

---@param image Image
---@param step integer
---@return Matrix descriptors those of one size after another
---@return Grid
local function describe(image, step)
  local rows, cols = image:shape()
  local zoom = LONGER_SIDE / math.max(rows, cols)
  local grey = native.image(image:grey()):resize(math.ceil(rows * zoom), math.ceil(cols * zoom))
  local grid, parts = native.grid(grey, { step = step }), {}
  -- SIFT gives a flat patch's noise the norm of an edge, so faint descriptors are scaled down.
  local slopes = native.soft_gradients(grey, 1, KNEE)
  local energy = native.grid_means(slopes:channel(1):abs() + slopes:channel(2):abs(), grid)
  local contrast = (native.smooth_grid(energy, grid, STEP) / FULL_CONTRAST):minimum(1)
  for index, size in ipairs(SIZES) do
    parts[index] = native.dense_sift(grey, { grid = grid, size = size }):mul(contrast)
  end
  return native.hcat(parts), grid
end

---@param data Samples
---@param settings table<string, any>
---@return {codebook: Dictionary, coder: string}
function pyramid.fit(data, settings)
  local count, drawn = math.min(#data, SAMPLED_IMAGES), {}
  local order, bar <close> =
    native.randperm(#data, { seed = settings.seed }), progress.start("codebook", count)
  for position = 1, count do
    local X = describe(data:image(order:get(position)), count < SAMPLED_IMAGES and STEP or 2 * STEP)
    local taken = math.min(X:shape(2), math.ceil(SIGNALS_AN_ATOM * settings.codebook / count))
    drawn[position] =
      X:columns(native.randperm(X:shape(2), { seed = settings.seed + position })("1:" .. taken))
    bar:advance()
  end
  local X = native.hcat(drawn)
  local atoms = math.min(settings.codebook, X:shape(2))
  local start = X:columns(native.randperm(X:shape(2), { seed = settings.seed })("1:" .. atoms))
  return {
    codebook = native.dictionary(
      kmeans.kmeans(X, atoms, { init = start, iterations = 12 }):normalise()
    ),
    coder = settings.coder == "llc" and "llc" or "lasso",
  }
end

---@param fitted {codebook: Dictionary, coder: string}
---@param image Image
---@return Matrix column of norm 1
function pyramid.extract(fitted, image)
  local X, grid = describe(image, STEP)
  local points, levels = native.range(0, X:shape(2) - 1) % (grid.rows * grid.cols), {}
  if fitted.coder ~= "llc" then -- a fainter descriptor has the code 0
    local strong = X:norm(1):gt(LAMBDA):set(1, 1)
    X, points = X:columns(strong), points:columns(strong)
  end
  local S = fitted.coder == "llc" and native.llc(fitted.codebook, X:normalise(), { ridge = 1e-2 })
    or native.lasso(fitted.codebook, X, { lambda = LAMBDA, nonnegative = true })
  local down, across =
    (points % grid.rows + 0.5) / grid.rows, ((points / grid.rows):floor() + 0.5) / grid.cols
  for index, side in ipairs(LEVELS) do
    levels[index] =
      native.max_pool(S, (down * side):floor() + side * (across * side):floor() + 1, side * side)
  end
  return native.hcat(levels):reshape(-1, 1):sqrt():normalise()
end

return pyramid
