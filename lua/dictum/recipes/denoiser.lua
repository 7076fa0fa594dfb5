-- An unrolled convolutional coder that denoises (Simon and Elad, 2019; Janjusevic and others, 2022).
-- It starts as ISTA on cosines, and learns on crops of clean pictures with added noise: each step's
-- dictionaries by Muon, and its thresholds by Adam.
local dictum = require "dictum"

local merge, optim = dictum.options.merge, dictum.optim
local denoiser = { task = "denoising" }

denoiser.options = {
  sigma = { default = 25, type = "positive", help = "of the noise, in the files' own units" },
  max_sigma = { type = "positive", help = "train for all levels from `sigma` to this" },
  atoms = { default = 64, type = "count", help = "in each dictionary" },
  size = { default = 8, type = "count", help = "an atom's side" },
  stride = { default = 2, type = "count", help = "pixels between positions" },
  steps = { default = 12, type = "count", help = "of ISTA" },
  iterations = { default = 110, type = "natural", help = "rounds of training" },
  batches = { default = 100, type = "count", help = "in a round" },
  crops = { default = 8, type = "count", help = "in a batch" },
  crop = { default = 64, type = "count", help = "a crop's side" },
  rate = { default = 0.0008, type = "positive", help = "the greatest step of an atom's entries" },
  views = { default = 3, type = "count", help = "turns and mirrors to average, up to 8" },
}

local BLUR, LAMBDA, WARM_UP, DECAY, THRESHOLD_RATE = 12, 2, 0.03, 0.1, 20
-- The loss is the logarithm of a crop's error, as PSNR is. This keeps flat crops from ruling it.
local FLOOR = 0.1
local predictor = dictum.predictor "unrolled"

---Cosines of rising frequency, as a tight frame. Of colours, the brightness gets two thirds of them.
---@param channels integer
---@param options table<string, any>
---@param atoms integer[] for each channel
---@return Matrix
local function cosines(channels, options, atoms)
  local area, first = options.size * options.size, 1
  local D = dictum.zeros(channels * area, math.tointeger(dictum.sum(atoms)))
  for channel, count in ipairs(atoms) do
    if count > 0 then
      local own = dictum.range(1, area) + (channel - 1) * area
      D:set(own, dictum.range(first, first + count - 1), dictum.dct(options.size, count))
    end
    first = first + count
  end
  return D:astype "f32"
end

---@param data Crops
---@param options table<string, any>
---@return number least
---@return number greatest
local function levels(data, options)
  local one, other = options.sigma / data.white, (options.max_sigma or options.sigma) / data.white
  return math.min(one, other), math.max(one, other)
end

---@param learnt {atoms: table, thresholds: table}
---@param data Crops
---@param options table<string, any>
---@return table
local function parameters_of(learnt, data, options)
  return {
    predictor = "unrolled",
    weights = merge(learnt.atoms, learnt.thresholds),
    sigmas = { levels(data, options) },
    blur = BLUR,
    size = options.size,
    stride = options.stride,
    views = 1,
  }
end

---@param data Crops
---@param options table<string, any>
---@return table
function denoiser.init(data, options)
  if options.stride > options.size then error("stride must be at most size", 0) end
  local each, scale = options.atoms // 6, options.stride / options.size
  local shares = data.channels == 3 and { options.atoms - 2 * each, each, each }
    or { options.atoms }
  local weights = dictum.unroll(scale * cosines(data.channels, options, shares), {
    size = options.size,
    stride = options.stride,
    steps = options.steps,
    lambda = LAMBDA * scale,
  })
  local logs = weights.log_thresholds
  return {
    atoms = { analysis = weights.analysis, synthesis = weights.synthesis },
    thresholds = { log_thresholds = logs, powers = options.max_sigma and 0 * logs },
    pace = 1,
  }
end

---@param state table
---@param data Crops
---@param options table<string, any>
---@return table
function denoiser.step(state, data, options)
  local learnt = { atoms = state.atoms, thresholds = state.thresholds }
  local muon, adam, total = state.muon, state.adam, 0
  local least, greatest = levels(data, options)
  for batch = 1, options.batches do
    local count = (state.iteration - 1) * options.batches + batch
    local clean, noise = data:crops(count, { count = options.crops, side = options.crop })
    local sigma = least * (greatest / least) ^ (count * 0.618034 % 1) -- spread evenly
    clean = clean / sigma
    local loss, gradient = dictum.grad(function(variables)
      local parameters = parameters_of(variables, data, options)
      local left = predictor.denoise(parameters, clean + noise, sigma) - clean
      return (left:mul(left):reshape(-1, options.crops):mean(1) + FLOOR):log():mean()
    end, learnt)
    -- An error past the noise's own shows that the steps have begun to blow up. The round is dropped.
    if loss > 1 or loss ~= loss then return { pace = state.pace * 0.7 } end
    local done = count / (options.iterations * options.batches + 1)
    local rate = state.pace * options.rate * math.min(done / WARM_UP, 1) * (1 - done)
    local slow, fast =
      { rate = rate, decay = DECAY }, { rate = THRESHOLD_RATE * rate, beta2 = 0.99 }
    learnt.atoms, muon = optim.muon(learnt.atoms, gradient.atoms, muon, slow)
    learnt.thresholds, adam = optim.adam(learnt.thresholds, gradient.thresholds, adam, fast)
    total = total + loss
  end
  return merge(learnt, { muon = muon, adam = adam, objective = total / options.batches })
end

---@param state table
---@param data Crops
---@param options table<string, any>
---@return table
function denoiser.finish(state, data, options)
  local parameters = parameters_of(state, data, options)
  parameters.views = options.views
  return parameters
end

return denoiser
