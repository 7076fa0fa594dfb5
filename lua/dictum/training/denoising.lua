-- Training on clean pictures.
local loop = require "dictum.training.loop"
local methods = require "dictum.base.methods"
local native = require "dictum.native"
local options = require "dictum.base.options"
local pixels = require "dictum.extract.pixels"
local progress = require "dictum.base.progress"
local seeds = require "dictum.base.seeds"
local text = require "dictum.base.text"
local whitening = require "dictum.solvers.whitening"

---What a recipe for denoising gets as `data`.
---@class Crops
---@field channels integer 3 if all the pictures are in colour, and otherwise 1
---@field white number the number in their files that became 1
---@field pieces Image[]
---@field ends Matrix the running sum of their pixels
---@field settings table<string, any>
local Crops = { __name = "Crops" }
Crops.__index = Crops

local task = {}

local PIECE = 192

---@return integer[]
function task.counts()
  return {}
end

---The picture, or as many squares from it as have `most` values.
---@param image Image
---@param most number
---@param seed integer
---@return Image[]
local function pieces_of(image, most, seed)
  if #image <= most then return { image } end
  local rows, cols, channels = image:shape()
  local height, width, pieces = math.min(rows, PIECE), math.min(cols, PIECE), {}
  local places = native.rand(2, math.ceil(most / (height * width * channels)), { seed = seed })
  for index = 1, places:shape(2) do
    pieces[index] = image:slice(
      native.range(1, height) + math.floor(places:get(1, index) * (rows - height + 1)),
      native.range(1, width) + math.floor(places:get(2, index) * (cols - width + 1))
    )
  end
  return pieces
end

---@param data CleanPictures
---@param settings table<string, any>
---@param _ table
---@param recipe Recipe
---@param run table
---@return Crops
function task.prepare(data, settings, _, recipe, run)
  local found, white, colour = {}, nil, true
  local bar <close> = progress.start("reading", #data)
  for index = 1, #data do
    local image, own = data:image(index)
    if own ~= (white or own) then
      text.fail(
        "%s: its white is %g, and that of the pictures before it %g",
        data.pictures[index],
        own,
        white
      )
    end
    white, colour = own, colour and image:shape(3) == 3
    local pieces = pieces_of(
      image,
      math.max(1, run.memory * 2 ^ 18 / #data),
      seeds.of_round(settings.seed, -index)
    )
    table.move(pieces, 1, #pieces, #found + 1, found)
    bar:advance()
  end
  local pieces, sizes = {}, {}
  for index, piece in ipairs(found) do
    piece, found[index] = whitening.opponents(piece), false
    for channel = 1, (colour or piece:shape(3) == 3) and 1 or piece:shape(3) do
      pieces[#pieces + 1] = colour and piece or piece:slice(":", ":", channel)
      sizes[#pieces] = #pieces[#pieces]
    end
  end
  local channels = colour and 3 or 1
  return setmetatable({
    pieces = pieces,
    ends = native.cumsum(sizes, 2),
    channels = channels,
    white = white,
    settings = settings,
    recipe = recipe,
    classes = {},
    present = {},
    extractor = { record = { name = "pixels", channels = channels, white = white } },
  }, Crops)
end

---`side` places in a row from a random start, forwards or backwards. A short side is reflected.
---@param length integer
---@param side integer
---@param chance number
---@param backwards boolean
---@return Matrix
local function places(length, side, chance, backwards)
  local steps = backwards and native.range(side - 1, 0, -1) or native.range(0, side - 1)
  if length >= side then return steps + (math.floor(chance * (length - side + 1)) + 1) end
  return pixels.reflected(1, side, length)(steps + 1)
end

---@type Declarations
task.crops_options = {
  count = { default = 8, type = "count", help = "crops" },
  side = { default = 64, type = "count", help = "of each" },
}

---A batch of random crops (side x side x channels x count), turned and mirrored at random, and noise of
---variance 1 in that shape. Colours come as brightness and two differences. A `round` always gives the
---same.
---@param round integer
---@param given? table
---@return Array clean
---@return Array noise
function Crops:crops(round, given)
  local wanted = options.check(task.crops_options, given)
  local side, count = wanted.side, wanted.count
  local seed =
    seeds.first_of_round(self.settings.seed, options.accept("crops: the round", "integer", round))
  local shape, chances =
    { side, side, self.channels, count }, native.rand(count, 6, { seed = seed }):totable()
  local batch = native.zeros(shape, { dtype = "f32" }) --[[@as Array]]
  for index, chance in ipairs(chances) do
    local piece = self.pieces[self.ends:le(chance[1] * self.ends:max()):nnz() + 1]
    local rows, cols = piece:shape()
    local crop = piece:slice(
      places(rows, side, chance[2], chance[3] < 0.5),
      places(cols, side, chance[4], chance[5] < 0.5)
    )
    batch:set(":", ":", ":", index, chance[6] < 0.5 and crop:permute(2, 1, 3) or crop)
  end
  return batch, native.randn(shape, { seed = seed + 1, dtype = "f32" }) --[[@as Array]]
end

---@param recipe Recipe
---@param data Batches
---@param run Run
---@return table content its `parameters`
function task.conclude(recipe, data, run)
  return { parameters = loop.finish(recipe, data, run) }
end

methods.need_colon(Crops)

return task
