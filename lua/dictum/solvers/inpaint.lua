-- `dictum.inpaint`. A smooth fill gives patches to learn a dictionary from. Each patch with gaps is coded
-- on what it has (Mairal, Elad and Sapiro, 2008). Groups of similar patches are then coded jointly, as in
-- denoising, with less smoothing each round, and the known pixels put back.
local learn = require "dictum.solvers.learn"
local native = require "dictum.native"
local options = require "dictum.base.options"
local progress = require "dictum.base.progress"
local text = require "dictum.base.text"
local tiles = require "dictum.solvers.tiles"

local inpaint = {}

---@type Declarations
inpaint.options = {
  mask = {
    type = "matrix",
    help = "0 where the image is missing, and may hold anything; for all channels, or for each",
  },
  size = { default = 8, type = "count", help = "a patch's side, up to 16" },
  step = { default = 2, type = "count", help = "pixels between the patches that are coded" },
  atoms = { default = 256, type = "count", help = "in the dictionary" },
  samples = { default = 30000, type = "count", help = "the most patches that it learns from" },
  iterations = { default = 2, type = "natural", help = "passes of online learning" },
  lambda = {
    default = 0.07,
    type = "positive",
    help = "the lasso's penalty, for pixels of variance 1",
  },
  rounds = { default = 8, type = "natural", help = "of joint coding; 0 is the dictionary alone" },
}

local MOST_SIZE, MARGIN, SMALL_TILE, LEARNING_LAMBDA = 16, 24, 64, 1
-- A patch is scaled by its own contrast, plus this share of the picture's.
local LEAST_CONTRAST = 0.1
-- Joint coding's first and last sigma, against the picture's contrast; and its step, which overshoots.
local FIRST_SIGMA, LAST_SIGMA, OVERSHOOT = 0.3, 0.1, 2.5
-- The weights of the halved picture against the mean weight, and of the smooth fill against a patch.
local YIELD, DOUBT = 0.005, 0.01
local GROUPS = { size = 7, count = 50, radius = 16, step = 4 }

---A weighted mean of the pixels near by, which gives way to that of a halved picture where they are few.
---@param weighted Image the pixels times their weights
---@param weights Image
---@return any
local function smooth_fill(weighted, weights)
  local rows, cols = weighted:shape()
  local sums, totals = native.smooth(weighted, 0.7), native.smooth(weights, 0.7)
  if rows * cols == 1 then return sums:div(totals:maximum(1e-30)) end
  local half = { (rows + 1) // 2, (cols + 1) // 2 }
  local coarse = smooth_fill(weighted:resize(half[1], half[2]), weights:resize(half[1], half[2]))
  local trust = YIELD * weights:mean()
  return (sums + trust * coarse:resize(rows, cols)):div(totals + trust)
end

---Patches without their means, and with the picture's known pixels as `mask`.
---@param image Image with the mask as its last channel
---@param size integer
---@param step integer
---@return {signals: Matrix, mask: Matrix, contrasts: Matrix, grid: Grid}
local function patches_of(image, size, step)
  local channels = image:shape(3) - 1
  local X, grid =
    native.patches(image:slice(":", ":", "1:" .. channels), { size = size, step = step })
  local planes = X:reshape { size * size, channels, -1 }
  local signals = (planes - planes:mean(1)):reshape(X:shape(1), -1)
  local mask = native.patches(image:channel(channels + 1), { size = size, step = step })
  mask = native.vcat(table.move({ mask, mask, mask }, 1, channels, 1, {}))
  local contrasts = signals:mul(mask):norm(1):div(mask:sum(1):maximum(1):sqrt())
  return { signals = signals, mask = mask, contrasts = contrasts, grid = grid }
end

---Learns from those patches that are the more whole.
---@param image Image with the mask as its last channel
---@param settings table<string, any>
---@return Dictionary?
---@return number contrast
local function learn_from(image, settings)
  local signals, shares, contrasts = {}, {}, {}
  for index, crop in ipairs(tiles.crops_of(image, native.range(1, image:shape(3)):tolist())) do
    local found = patches_of(tiles.large_enough(crop), settings.size, 2)
    signals[index], shares[index], contrasts[index] =
      found.signals, found.mask:mean(1), found.contrasts
  end
  local share = native.hcat(shares)
  local kept = share:ge(0.9 * share:mean()):find()
  kept = kept(native.randperm(#kept, { seed = 1 })("1:" .. math.min(#kept, settings.samples)))
  local own = native.hcat(contrasts)(kept)
  local contrast = own:norm() / math.sqrt(#own)
  if contrast <= 1e-6 * image:slice(":", ":", 1):abs():max() then return nil, contrast end
  local X = native.hcat(signals):columns(kept):div(own + LEAST_CONTRAST * contrast)
  local given = {
    atoms = settings.atoms,
    lambda = LEARNING_LAMBDA,
    method = "online",
    iterations = settings.iterations,
    seed = 1,
  }
  return learn.learn(X, given), contrast
end

---A patch counts for more the more of it is known, and one with nothing to go on leaves the smooth fill.
---@param tile Image with the mask as its last channel
---@param D Dictionary
---@param contrast number
---@param settings table<string, any>
---@return Array
local function code_patches(tile, D, contrast, settings)
  local found = patches_of(tile, settings.size, math.min(settings.step, settings.size))
  local X, shares = found.signals, found.mask:mean(1)
  local chosen = shares:lt(1):find()
  local scales = found.contrasts(chosen) + LEAST_CONTRAST * contrast
  local S = native.lasso(
    D,
    X:columns(chosen):div(scales),
    { lambda = settings.lambda, mask = found.mask:columns(chosen), tolerance = 1e-3 }
  )
  local weights = shares:div(shares:mean() + 1e-9):minimum(1):pow(2):mul(shares:lt(1))
  local change = 0 * X
  change:set(":", chosen, (D * S):mul(scales) - X:columns(chosen))
  local sums = native.assemble(change:mul(weights), found.grid)
  return tile:slice(":", ":", "1:" .. sums:shape(3))
    + sums:div(native.assemble(0 * X + weights, found.grid) + DOUBT)
end

---@param tile Image with the mask as its last channel
---@param D Dictionary
---@param contrast number
---@param settings table<string, any>
---@return Image
local function fill_tile(tile, D, contrast, settings)
  local present, known =
    tile:channel(tile:shape(3)), tile:slice(":", ":", "1:" .. tile:shape(3) - 1)
  local estimate =
    native.image(native.where(present, known, code_patches(tile, D, contrast, settings)))
  if settings.rounds == 0 then return estimate end
  local groups = native.match_patches(estimate, GROUPS)
  for round = 1, settings.rounds do
    local sigma = contrast
      * FIRST_SIGMA
      * (LAST_SIGMA / FIRST_SIGMA) ^ ((round - 1) / math.max(1, settings.rounds - 1))
    local coded =
      native.code_groups(estimate, estimate, groups, { size = GROUPS.size, sigma = sigma })
    estimate = native.image(native.where(present, known, estimate + OVERSHOOT * (coded - estimate)))
  end
  return estimate
end

---The tiles that have gaps: large ones, or small ones if with their margins they have fewer pixels.
---@param present Image
---@return Cut[][]
local function parts_with_gaps(present)
  local function list(down, across)
    local parts = { pixels = 0 }
    for _, col in ipairs(across) do
      for _, row in ipairs(down) do
        if not present:slice(row.own, col.own):all() then
          parts[#parts + 1], parts.pixels =
            { row, col }, parts.pixels + #present:slice(row.outer, col.outer)
        end
      end
    end
    return parts
  end
  local large = list(tiles.plan(present, MARGIN))
  local small = list(
    tiles.cuts(present:shape(1), SMALL_TILE, MARGIN),
    tiles.cuts(present:shape(2), SMALL_TILE, MARGIN)
  )
  return small.pixels < large.pixels and small or large
end

---@param image Image of one or three channels, with 0 in its gaps
---@param present Image
---@param settings table<string, any>
---@return Image
---@return Dictionary?
local function fill(image, present, settings)
  if present:all() then return image end
  if not present:any() then text.fail "the mask leaves no pixel to go on" end
  local result = native.image(native.where(present, image, smooth_fill(image, present)))
  local marked = native.image(result, present)
  local D, contrast = learn_from(marked, settings)
  if not D then return result end
  local low, high = result:min(), result:max()
  local parts = parts_with_gaps(present)
  local bar <close> = progress.start("inpainting", #parts)
  for _, part in ipairs(parts) do
    local row, col = part[1], part[2]
    local filled =
      fill_tile(tiles.large_enough(marked:slice(row.outer, col.outer)), D, contrast, settings)
    result:set(row.own, col.own, ":", filled:slice(row.inner, col.inner):clip(low, high))
    -- The collector would wait for garbage in proportion to the whole picture.
    if #image > 16 * tiles.WHOLE then collectgarbage() end
    bar:advance()
  end
  return result, D
end

---@param picture any
---@param given? table
---@return Image
---@return table
local function run(picture, given)
  local settings = options.check(inpaint.options, given)
  if not settings.mask then text.fail "give a `mask`, with 0 where the image is missing" end
  if settings.size > MOST_SIZE or settings.size < 2 then
    text.fail("size must be from 2 to %d", MOST_SIZE)
  end
  picture = type(picture) == "string" and native.read_image(picture) or picture
  local values, present = native.array(picture), native.image(native.image(settings.mask):ne(0))
  local rows, cols, channels = values:shape()
  if
    present:shape(1) ~= rows
    or present:shape(2) ~= cols
    or present:shape(3) ~= 1 and present:shape(3) ~= channels
  then
    text.fail(
      "the mask is %s, but the image is %s",
      table.concat({ native.array(settings.mask):shape() }, "x"),
      table.concat({ values:shape() }, "x")
    )
  end
  local no_data = (native.origin_of(picture) or {}).missing
  if no_data then present = native.image(present:mul(no_data:eq(0))) end
  local image = native.image(native.where(present, values, 0))
  if image:shape(3) == 3 and present:shape(3) == 1 then
    local result, D = fill(image, present, settings)
    return result, { dictionary = D }
  end
  local info = {}
  for channel = 1, image:shape(3) do
    local own = present:slice(":", ":", math.min(channel, present:shape(3)))
    local plane, D = fill(image:slice(":", ":", channel), own, settings)
    image:set(":", ":", channel, plane)
    info.dictionary = D
  end
  return image, info
end

---Fills the gaps in an image or its path, with a dictionary that it learns from the rest. Three channels are
---taken for colours, and any other number for planes of their own. Returns the result, and a table with the
---last `dictionary`.
---@param image Picture|string
---@param given? table
---@return Image
---@return table
function inpaint.inpaint(image, given)
  return text.all_within("inpaint", run, image, given)
end

return inpaint
