-- What a model for denoising does.
local clean = require "dictum.dataset.clean"
local native = require "dictum.native"
local options = require "dictum.base.options"
local progress = require "dictum.base.progress"
local quality = require "dictum.maths.quality"
local restoration = require "dictum.solvers.restoration"
local text = require "dictum.base.text"

local denoising = {}

local USUAL_RADIUS = 32

---@param engine Engine
---@param image any
---@param given? table
---@return Image
---@return table
function denoising.predict(engine, image, given)
  local predictor, parameters = engine.predictor, engine.content.parameters
  if not predictor.denoise then text.fail "the predictor has no function `denoise`" end
  return restoration.run(image, {
    channels = engine.content.features.channels,
    radius = predictor.radius and math.ceil(predictor.radius(parameters, 1)) or USUAL_RADIUS,
    denoise = function(_, tile, sigma)
      return predictor.denoise(parameters, tile, sigma)
    end,
  }, options.check(restoration.options, given))
end

---Adds seeded noise to clean pictures, at the `sigma` of training, and scores its removal.
---@param engine Engine
---@param source any
---@return {sigma: number, psnr: number, noisy_psnr: number, images: integer}
function denoising.evaluate(engine, source)
  local data, sigma = clean.open(source), engine.content.options.sigma
  if type(sigma) ~= "number" then
    text.fail "the model's recipe has no option `sigma` to score it at"
  end
  local scores = { sigma = sigma, psnr = 0, noisy_psnr = 0, images = #data }
  local level = sigma / engine.content.features.white
  local bar <close> = progress.start("scoring", #data)
  for index = 1, #data do
    local image = data:image(index)
    local noisy = image + level * native.randn({ image:shape() }, { seed = index, dtype = "f32" })
    for key, found in pairs {
      noisy_psnr = noisy,
      psnr = (denoising.predict(engine, noisy, { sigma = level })),
    } do
      scores[key] = scores[key] + quality.psnr(found, image) / #data
    end
    bar:advance()
  end
  return scores
end

return denoising
