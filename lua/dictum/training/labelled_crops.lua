-- The data that a pixelwise recipe sees: random crops of normalised pictures, about labelled pixels.
local batches = require "dictum.training.batches"
local images = require "dictum.dataset.images"
local instances = require "dictum.training.instances"
local methods = require "dictum.base.methods"
local native = require "dictum.native"
local options = require "dictum.base.options"
local pixels = require "dictum.extract.pixels"
local progress = require "dictum.base.progress"
local scenes = require "dictum.training.scenes"
local seeds = require "dictum.base.seeds"
local turning = require "dictum.training.turns"

---@class LabelledCrops
---@field classes string[]
---@field present integer[] the Dataset's label for each of `classes`
---@field channels integer of a crop
---@field labelled integer how many pixels are
---@field covered number their share of the pictures that have any
---@field touching boolean the masks show where objects touch
---@field earlier? Former
---@field sharded? boolean the ranks, which all draw the same crops, share the work on them
---@field package turns string those that leave the labels true
---@field shares Matrix a row with each class's share of them
---@field settings table<string, any>
---@field package pieces Piece[]
---@field package anchors Anchors[] for each class
local LabelledCrops = { __name = "LabelledCrops" }
LabelledCrops.__index = LabelledCrops

local labelled_crops = {}

local PIECE, ANCHORS = 256, 512

---@param labels Matrix
---@param class integer
---@param most integer
---@param seed integer
---@return Matrix? places of a random sample of its pixels, from 0
---@return integer count of all of them
local function some_pixels(labels, class, most, seed)
  local found = labels:eq(class):find()
  if #found == 0 then return nil, 0 end
  return found((native.rand(1, most, { seed = seed }) * #found):floor() + 1) - 1, #found
end

---The whole picture, or as many squares about labelled pixels as have `room` pixels.
---@param labels Matrix
---@param room number
---@param seed integer
---@return Matrix[][] the rows and columns of each
local function places_of_pieces(labels, room, seed)
  local rows, cols = labels:shape()
  if rows * cols <= math.max(room, PIECE ^ 2) then
    return { { native.range(1, rows), native.range(1, cols) } }
  end
  local function about(centre, length)
    local side = math.min(length, PIECE)
    return native.range(1, side) + math.max(0, math.min(length - side, centre - side // 2))
  end
  local classes, places = labels:unique(), {}
  classes = classes:columns(classes:gt(0)):tolist()
  for _, class in ipairs(classes) do
    local found =
      some_pixels(labels, class, math.floor(room / PIECE ^ 2 / #classes) + 1, seed + class)
    for _, place in ipairs(found and found:unique():tolist() or {}) do
      places[#places + 1] = { about(place % rows, rows), about(place // rows, cols) }
    end
  end
  return places
end

---@param self LabelledCrops
---@param seed integer
local function place_anchors(self, seed)
  for class = 1, #self.classes do
    local places, weights = {}, {}
    for index, piece in ipairs(self.pieces) do
      local found, count = some_pixels(piece.labels, class, ANCHORS, seed + index)
      places[index], weights[index] = found or native.zeros(1, ANCHORS, { dtype = "i32" }), count
    end
    self.anchors[class] = {
      places = native.vcat(places),
      counts = native.matrix(weights),
      ends = native.cumsum(weights, 2),
    }
  end
end

---@param data Dataset
---@param record PixelRecord
---@param settings table<string, any>
---@param memory number megabytes
---@return LabelledCrops
function labelled_crops.new(data, record, settings, memory)
  local present, classes, sizes = batches.present_classes(data)
  local self =
    { settings = settings, pieces = {}, anchors = {}, classes = classes, present = present }
  local used, covered = images.labelled(data)
  self.channels, self.labelled = pixels.channels(record), native.sum(sizes)
  self.shares, self.covered = native.matrix(sizes) / self.labelled, covered
  local room = memory * 2 ^ 18 / (self.channels + 1) / (self.labelled / covered)
  local survey = instances.survey(data)
  local reach = survey and survey.touching > 0 and survey.reach
  self.touching = reach and true or false
  local bar <close> = progress.start("normalising", #used)
  for _, index in ipairs(used) do
    local labels = scenes.renumber(data:labels(index), self.present, #data.classes)
    local view, seed =
      pixels.view(record, images.frame(data, index)), seeds.first_of_round(settings.seed, -index)
    local contacts = reach and instances.contacts(data, index, reach)
    for _, place in ipairs(labels:any() and places_of_pieces(labels, room * #labels, seed) or {}) do
      local rows, cols = table.unpack(place)
      self.pieces[#self.pieces + 1] = {
        image = view(rows, cols),
        labels = labels(rows, cols),
        contacts = contacts and contacts(rows, cols) or nil,
      }
    end
    bar:advance()
  end
  place_anchors(self, seeds.first_of_round(settings.seed, 0))
  self.extractor, self.turns = { record = record }, turning.allowed(self.pieces, self.anchors)
  return setmetatable(self, LabelledCrops)
end

---@param ends Matrix running sums of weights
---@param chance number
---@return integer
local function draw(ends, chance)
  return ends:le(chance * ends:max()):nnz() + 1
end

---`span` places that hold the `anchor`, and keep within the length if they can.
---@param anchor integer from 0
---@param span integer
---@param length integer
---@param chance number
---@param backwards boolean
---@return Matrix
local function stretch(anchor, span, length, chance, backwards)
  local first, spare = anchor - math.floor(chance * span), length - span
  first = math.max(math.min(0, spare), math.min(math.max(0, spare), first))
  local places = pixels.reflected(first + 1, span, length)
  return backwards and places(native.range(span, 1, -1)) or places
end

---@type Declarations
labelled_crops.crops_options = {
  count = { default = 8, type = "count", help = "crops" },
  side = { default = 64, type = "count", help = "of each" },
  balance = {
    default = 0.5,
    type = "fraction",
    help = "a crop holds a pixel of a class that is drawn by its share to the power of 1 minus this",
  },
  turns = {
    type = "all|mirror|none",
    help = "at random; by default all, or fewer if classes differ in height or in direction",
  },
}

---Random crops (side x side x channels x count) and their labels (side x side x 1 x count). A `round`
---always gives the same. If `data.touching`, the `contacts` are like the labels, with 1 in an object, and 2
---where that is near another.
---@param round integer
---@param given? table
---@return Array crops
---@return Array labels
---@return Array? contacts
function LabelledCrops:crops(round, given)
  local wanted = options.check(labelled_crops.crops_options, given)
  local side, count = wanted.side, wanted.count
  local seed =
    seeds.of_round(self.settings.seed, options.accept("crops: the round", "integer", round))
  local crops = native.zeros({ side, side, self.channels, count }, { dtype = "f32" }) --[[@as Array]]
  local labels = native.zeros({ side, side, 1, count }, { dtype = "i32" }) --[[@as Array]]
  local contacts = self.touching and labels:copy() or nil
  local turns = wanted.turns or self.turns
  local all = turns == "all"
  local by_class = self.shares:pow(1 - wanted.balance):cumsum(2)
  for index, chance in ipairs(native.rand(count, 8, { seed = seed }):totable()) do
    local anchors = self.anchors[draw(by_class, chance[1])]
    local number = draw(anchors.ends, chance[2])
    local piece, place =
      self.pieces[number], anchors.places:get(number, math.floor(chance[3] * ANCHORS) + 1)
    local length, width = piece.labels:shape()
    local rows = stretch(place % length, side, length, chance[4], all and chance[5] < 0.5)
    local cols =
      stretch(place // length, side, width, chance[6], turns ~= "none" and chance[7] < 0.5)
    local crop, turned = piece.image:slice(rows, cols), all and chance[8] < 0.5
    crops:set(":", ":", ":", index, turned and crop:permute(2, 1, 3) or crop)
    for name, batch in pairs { labels = labels, contacts = contacts } do
      local own = piece[name](rows, cols)
      batch:set(":", ":", 1, index, turned and own:t() or own)
    end
  end
  return crops, labels, contacts
end

---As that of `Batches`.
---@return table? parameters
---@return Matrix? classes
function LabelledCrops:former()
  return batches.take_former(self)
end

methods.need_colon(LabelledCrops)

return labelled_crops
