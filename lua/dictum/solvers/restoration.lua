-- What every way of denoising shares: the noise level, channels, stacks and tiles.
local native = require "dictum.native"
local paths = require "dictum.base.paths"
local progress = require "dictum.base.progress"
local text = require "dictum.base.text"
local tiles = require "dictum.solvers.tiles"
local whitening = require "dictum.solvers.whitening"

---It sees pictures of one or three channels whose noise is white, with variance 1.
---@class Remedy
---@field learn? fun(crops: Image[]): any
---@field denoise fun(learnt: any, image: Image, sigma: number): Array
---@field radius integer how far it looks
---@field channels? integer the only number that it takes

local restoration = {}

---@type Declarations
restoration.options = {
  sigma = {
    type = "nonnegative",
    help = "the deviation of Gaussian noise, in the image's values; by default it is estimated",
  },
  apart = {
    type = "boolean",
    help = "three channels are no colours, but planes of their own; by default so for a TIFF's pages",
  },
  poisson = {
    type = "boolean",
    help = "the noise grows with the brightness, as that of counts does",
  },
  gain = {
    type = "positive",
    help = "for such noise, the value of one count; by default it is estimated",
  },
}

---Denoises some channels into `result`. Returns their noise level, or nil if one has none.
---@param image Image
---@param channels integer[]
---@param remedy Remedy
---@param settings table<string, any>
---@param result Image
---@return number?
local function restore(image, channels, remedy, settings, result)
  local crops = tiles.crops_of(image, channels)
  local white = whitening.fit(crops, settings)
  if not white then return nil end
  for index, crop in ipairs(remedy.learn and crops or {}) do
    crops[index] = tiles.large_enough(white.forward(crop))
  end
  local learnt, down, across =
    remedy.learn and remedy.learn(crops), tiles.plan(image, remedy.radius)
  local bar <close> = progress.start("denoising", #down * #across)
  for _, col in ipairs(across) do
    for _, row in ipairs(down) do
      local tile = native.image(image:slice(row.outer, col.outer, channels))
      local clean =
        native.image(remedy.denoise(learnt, tiles.large_enough(white.forward(tile)), white.sigma))
      result:set(row.own, col.own, channels, white.back(clean:slice(row.inner, col.inner)))
      -- The collector would wait for garbage in proportion to the whole picture.
      if #image > 16 * tiles.WHOLE then collectgarbage() end
      bar:advance()
    end
  end
  return white.sigma
end

---@param image Image
---@return boolean
local function is_grey_in_colour(image)
  local rows, cols = image:shape()
  for _, part in ipairs(tiles.cuts(cols, math.max(1, tiles.WHOLE // rows), 0)) do
    local strip = image:slice(":", part.own)
    if (strip - strip:channel(1)):any() then return false end
  end
  return true
end

---@param image Image
---@return boolean
local function is_of_pages(image)
  local origin = native.origin_of(image)
  return origin ~= nil
    and paths.exists(origin.path)
    and #(native.list_planes(origin.path) or {}) == 3
end

---Three channels may be colours, which are denoised together. Any other number are planes of their own.
---@param picture any
---@param remedy Remedy
---@param settings table<string, any>
---@return Image
---@return {sigma: number, sigmas: number[]}
function restoration.run(picture, remedy, settings)
  local image = type(picture) == "string" and native.read_image(picture)
    or native.type(picture) == "Image" and picture:dtype() == "f32" and picture
    or native.image(picture)
  local count, sigmas, result = image:shape(3), {}, image:copy() --[[@as Image]]
  if remedy.channels == 3 and count ~= 3 then
    text.fail("the image has %s, but the model was trained on colour", text.count(count, "channel"))
  end
  local grey = count == 3 and remedy.channels ~= 3 and is_grey_in_colour(image)
  local together = remedy
  if remedy.channels == 1 then
    local function by_planes(_, tile, sigma)
      local planes = {}
      for channel = 1, 3 do
        planes[channel] = remedy.denoise(nil, tile:slice(":", ":", channel), sigma)
      end
      return native.image(table.unpack(planes))
    end
    together = { radius = remedy.radius, denoise = by_planes }
  end
  local apart = settings.apart
  if apart and remedy.channels == 3 then
    text.fail "a model that was trained on colour cannot take channels apart"
  end
  if apart == nil then apart = count == 3 and remedy.channels ~= 3 and is_of_pages(image) end
  local shared = count == 3
    and not (grey or apart)
    and restore(image, { 1, 2, 3 }, together, settings, result)
  for channel = 1, count do
    if grey and channel > 1 then result:set(":", ":", channel, result:channel(1)) end
    sigmas[channel] = shared
      or grey and sigmas[1]
      or remedy.channels ~= 3 and restore(image, { channel }, remedy, settings, result)
      or 0.0
  end
  return result, { sigma = native.mean(sigmas), sigmas = sigmas }
end

return restoration
