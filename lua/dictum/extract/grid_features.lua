-- From an image to signals on a grid. A list of features is fitted to the training set once, and
-- the model keeps the result. Each feature is a file in features/, or a user's own.
local bands = require "dictum.dataset.bands"
local catalogue = require "dictum.base.catalogue"
local images = require "dictum.dataset.images"
local motion = require "dictum.extract.clip_motion"
local native = require "dictum.native"
local options = require "dictum.base.options"
local text = require "dictum.base.text"

---@class Batch
---@field signals Matrix one in each column
---@field labels? Matrix a row; 0 is not labelled
---@field weights? Matrix a row that sums to 1
---@field targets? Matrix for regression, scaled to mean 0 and variance 1
---@field grid? Grid where the signals lie, if they are those of one image
---@field image? Image that image, with its bands scaled
---@field mask? Matrix the labels of its pixels
---@field context? Matrix the mean signal of the whole, if the image is a tile
---@field pull? Matrix the energy of each label from the edges to the frame before
---@field regions? Matrix the superpixel of each pixel, if the columns are those
---@field colours? Matrix their mean appearance

---An image with its bands scaled. If it is part of a larger one, `frame` has that one's size, and
---the pixels before this part.
---@class Scene
---@field image Image
---@field motion? Motion
---@field frame? {top: number, left: number, rows: number, cols: number}

---One feature as a model keeps it.
---@class FeatureRecord
---@field name string
---@field settings table<string, any>
---@field weight number
---@field source? string for a user's own, its file or name
---@field mean? Matrix of each row, if the feature is not `normalised`
---@field scale? Matrix
---@field temporal? boolean it needs the frames before and after

---@class Extractor
---@field record {bands: Bands, parts: FeatureRecord[]}
---@field extracts function[]
---@field radii? (number|false)[] while training, the pixels that each feature sees about a point

local features = {}

---@type Declarations
features.options = {
  features = {
    default = "sift",
    type = "any",
    help = "names or .lua files joined by +, as in sift:size=16+colour:weight=0.5; or a list",
  },
  size = {
    default = 32,
    type = "count",
    help = "the side of a SIFT patch in pixels: a multiple of 4",
  },
  scales = { default = 1, type = "count", help = "SIFT patches that double in size, about `size`" },
  flow = {
    type = "nonnegative",
    help = "the weight of optical flow in `motion`; by default chosen on held-out frames",
  },
  root = { default = false, type = "boolean", help = "use RootSIFT" },
}

local FITTED_IMAGES, LARGE_GRID = 8, 1 << 15

---@param source any a name, a .lua file, a definition or a bare function
---@return table<string, any>
local function define(source)
  return catalogue.find("feature", source, { "extract" })
end

---@param definition table<string, any>
---@return Declarations
local function declarations_of(definition)
  return options.merge(
    definition.options,
    { weight = { type = "positive", default = definition.weight or 1 } }
  )
end

---Each entry as its source and its own options.
---@param given any
---@return {[1]: any, [2]: table}[]
local function entries_of(given)
  local entries = {}
  if type(given) == "string" then
    for word in (given .. "+"):gmatch "%s*(.-)%s*%+" do
      local source, settings = catalogue.split(word)
      entries[#entries + 1] =
        { source, options.from_settings(declarations_of(define(source)), settings) }
    end
    return entries
  end
  for _, entry in ipairs((type(given) ~= "table" or given.extract) and { given } or given) do
    entries[#entries + 1] = { catalogue.unwrap(entry, "extract") }
  end
  if #entries == 0 then text.fail "there are no features" end
  return entries
end

---@param part FeatureRecord
---@param extract function
---@param scene Scene
---@param grid Grid
---@return Matrix
local function raw(part, extract, scene, grid)
  local values = extract(scene.image, grid, part.settings, scene)
  if not part.source then return values end
  local name = ('the result of the feature "%s"'):format(part.name)
  values = native.real_matrix(values, name):astype "f32"
  local rows, cols = values:shape()
  local length, points = part.mean and #part.mean or math.max(1, rows), grid.rows * grid.cols
  if cols ~= points or rows ~= length then
    text.fail(
      "%s must be %dx%d, with a column for each point, not %dx%d",
      name,
      length,
      points,
      rows,
      cols
    )
  end
  return values
end

---Finds what gives a feature's rows a mean of 0, and its columns a mean square of 1.
---@param extractor Extractor
---@param index integer
---@param data Dataset
---@param step integer
local function standardise(extractor, index, data, step)
  local part, seen = extractor.record.parts[index], {}
  for position = 1, #data, math.ceil(#data / FITTED_IMAGES) do
    local scene = features.whole_scene(extractor, images.frame(data, position))
    local rows, cols = scene.image:shape()
    local grid =
      native.grid(scene.image, { step = math.max(step, math.floor(math.sqrt(rows * cols) / 100)) })
    seen[#seen + 1] = raw(part, extractor.extracts[index], scene, grid)
    part.mean = seen[1]:mean(2)
  end
  local values = native.hcat(seen)
  local spread = values:std(2) * math.sqrt(values:shape(1))
  part.mean, part.scale = values:mean(2), native.where(spread:gt(0), spread, 1):pow(-1)
end

---@param data Dataset
---@param settings table<string, any> a recipe's; a feature inherits those that it declares
---@return Extractor
function features.fit(data, settings)
  local extractor =
    { record = { bands = bands.fit(data.items), parts = {} }, extracts = {}, radii = {} }
  for index, entry in ipairs(entries_of(settings.features)) do
    local definition = define(entry[1])
    local inherited = options.pick(definition.options, options.pick(features.options, settings))
    if definition.own_size then inherited.size = nil end -- the recipe's is that of SIFT
    local own = text.within(
      definition.name,
      options.check,
      declarations_of(definition),
      options.merge(inherited, entry[2])
    )
    local part = {
      name = definition.name,
      weight = own.weight,
      source = definition.source,
      temporal = definition.temporal,
    }
    if part.temporal and not data.clips then
      text.fail(
        '%s: the feature "%s" needs a clip: a folder with frames/, or a video',
        data.source,
        part.name
      )
    end
    own.weight, part.settings = nil, own
    extractor.record.parts[index], extractor.extracts[index] = part, definition.extract
    extractor.radii[index] = type(definition.radius) == "function" and definition.radius(own)
    if not definition.normalised then standardise(extractor, index, data, settings.step) end
  end
  return extractor
end

---@param record {bands: Bands, parts: FeatureRecord[]}
---@param supplied any[] what the user gave as `with`
---@return Extractor
function features.restore(record, supplied)
  local extracts = {}
  for index, part in ipairs(record.parts) do
    extracts[index] = (
      part.source and catalogue.supplied("feature", part, supplied, "extract")
      or catalogue.built_in("feature", part.name)
    ).extract
  end
  return { record = record, extracts = extracts }
end

---@param extractor Extractor
---@param image Picture
---@return Scene
function features.scene(extractor, image)
  return { image = bands.apply(extractor.record.bands, image) }
end

---The motion of a frame, if a feature needs it.
---@param extractor Extractor
---@param frame Frame
---@return Motion?
function features.motion(extractor, frame)
  for _, part in ipairs(extractor.record.parts) do
    if part.temporal then
      return motion.of(frame, function(image)
        return features.scene(extractor, image).image:grey()
      end)
    end
  end
  return nil
end

---@param extractor Extractor
---@param frame Frame
---@return Scene
function features.whole_scene(extractor, frame)
  return options.merge(
    features.scene(extractor, frame.image),
    { motion = features.motion(extractor, frame) }
  )
end

---@param given any the option `features`
---@return boolean
function features.need_clips(given)
  for _, entry in ipairs(entries_of(given)) do
    if define(entry[1]).temporal then return true end
  end
  return false
end

---@param extractor Extractor
---@param index integer
---@param scene Scene
---@param grid Grid
---@return Matrix
local function weighted(extractor, index, scene, grid)
  local part = extractor.record.parts[index]
  local values = raw(part, extractor.extracts[index], scene, grid)
  if part.mean then
    -- Without the constant row, dictionaries could not tell a value from its multiples.
    values = native.vcat(
      (values - part.mean):mul(part.scale),
      native.ones(1, values:shape(2), { dtype = "f32" })
    ) / math.sqrt(2)
  end
  return part.weight == 1 and values or values * part.weight
end

---The features one above the other, with each column scaled to norm 1.
---@param extractor Extractor
---@param scene Scene
---@param grid Grid
---@return Batch
function features.extract(extractor, scene, grid)
  -- Left to itself, the collector would let several copies of a large grid's signals pile up.
  local function tidy()
    if grid.rows * grid.cols > LARGE_GRID then collectgarbage() end
  end
  local blocks = {}
  for index in ipairs(extractor.record.parts) do
    blocks[index] = weighted(extractor, index, scene, grid)
    tidy()
  end
  if blocks[2] then blocks = { native.vcat(blocks) } end
  tidy()
  local signals = table.remove(blocks):normalise()
  tidy()
  return { signals = signals, grid = grid, image = scene.image }
end

return features
