-- Data that needs no download: mosaics of the textures in textures/.
local dataset = require "dictum.dataset"
local native = require "dictum.native"
local options = require "dictum.base.options"
local text = require "dictum.base.text"

local mosaics = {}

---@type Declarations
mosaics.options = {
  images = { default = 8, type = "count", most = 10000, help = "mosaics in each of the two sets" },
  cracks = {
    default = false,
    type = "boolean",
    help = "cross them with thin dark lines, which are then the object",
  },
  seed = { default = 1, type = "integer", help = "chooses the mosaics" },
}

local TEXTURES = { "brick", "grass", "gravel" }
local SIDE, BLOB_SIGMA, CRACK_SIGMA = 224, 28, 14

---Smooth regions: each pixel takes the texture whose blurred noise is greatest there.
---@param seed integer
---@return Matrix
local function regions(seed)
  local fields = {}
  for index = 1, #TEXTURES do
    local field = native.smooth(native.randn(SIDE, SIDE, { seed = seed + index }), BLOB_SIGMA)
    fields[index] = (field - field:mean()):reshape(1, -1)
  end
  return native.vcat(fields):argmax(1):reshape(SIDE, SIDE)
end

---Lines about 2 pixels wide: where blurred noise is within a pixel of crossing its mean.
---@param seed integer
---@return Matrix
local function cracks(seed)
  local field = native.smooth(native.randn(SIDE + 1, SIDE + 1, { seed = seed }), CRACK_SIGMA)
  local first, next = native.range(1, SIDE), native.range(2, SIDE + 1)
  local here = field(first, first)
  local slope = ((field(next, first) - here):pow(2) + (field(first, next) - here):pow(2)):sqrt()
  return (here - here:mean()):abs():lt(slope)
end

---@param texture Matrix
---@param half integer 0 for the left one, 1 for the right
---@param seed integer
---@return Matrix
local function crop(texture, half, seed)
  local rows, cols = texture:shape()
  local chance = native.rand(1, 2, { seed = seed })
  local top = math.floor(chance:get(1) * (rows - SIDE))
  local left = half * (cols // 2) + math.floor(chance:get(2) * (cols // 2 - SIDE))
  return texture(native.range(top + 1, top + SIDE), native.range(left + 1, left + SIDE))
end

---@param textures Matrix[]
---@param half integer
---@param settings table
---@return Dataset
local function make_set(textures, half, settings)
  local images, masks = {}, {}
  for index = 1, settings.images do
    local seed = ((settings.seed * 2 + half) * 100003 + index) * 8
    local mask, picture = regions(seed), native.zeros(SIDE, SIDE, { dtype = "f32" })
    for id, texture in ipairs(textures) do
      picture = native.where(mask:eq(id), crop(texture, half, seed + 4 + id), picture)
    end
    if settings.cracks then
      local lines = cracks(seed)
      picture, mask = picture:mul(1 - 0.5 * lines:astype "f32"), 1 + lines
    end
    images[index], masks[index] = native.image(picture), mask
  end
  local data = dataset.dataset {
    images = images,
    masks = masks,
    classes = settings.cracks and { "texture", "crack" } or TEXTURES,
  }
  data.source = half == 0 and "training mosaics" or "unseen mosaics"
  return data
end

---A training set and a test set of brick, grass and gravel mosaics. They are cut from different
---halves of the photos, so they share no pixel.
---@param given? table
---@return Dataset training
---@return Dataset test
function mosaics.demo_data(given)
  local settings, textures = text.within("demo_data", options.check, mosaics.options, given), {}
  for index, name in ipairs(TEXTURES) do
    textures[index] =
      native.decode_image(native.embedded("dictum/textures/" .. name .. ".png")):grey()
  end
  return make_set(textures, 0, settings), make_set(textures, 1, settings)
end

return mosaics
