-- From whole samples to signals. The model keeps what was fitted, so it takes raw images.
local bands = require "dictum.dataset.bands"
local catalogue = require "dictum.base.catalogue"
local missing = require "dictum.solvers.missing"
local native = require "dictum.native"
local options = require "dictum.base.options"
local pca = require "dictum.solvers.pca"
local progress = require "dictum.base.progress"
local pyramid = require "dictum.extract.pyramid"
local ranges = require "dictum.dataset.ranges"
local text = require "dictum.base.text"

---@class DescriptorRecord: Ranged
---@field name string
---@field source? string
---@field length? integer
---@field shape? integer[]
---@field pyramid? table
---@field projection? Matrix
---@field mean? Matrix

---@class Descriptor
---@field record DescriptorRecord
---@field own? function a user's

local descriptors = {}

---@type Declarations
descriptors.options = options.merge(pyramid.options, {
  features = {
    type = "any",
    help = "pixels, random, pyramid, or your own function or file; by default pixels for "
      .. "images of one size, or else pyramid",
  },
  dimensions = {
    most = 1 << 20,
    type = "count",
    help = "of `random` (504), or kept by PCA (3000 for `pyramid`, and otherwise all)",
  },
})

local MOST_PIXELS = { pixels = 48 * 48, random = 96 * 96 }
local INSPECTED_IMAGES = 50

---The commonest size among some images, and whether they all have it.
---@param data Samples
---@return integer[] shape rows, columns and the most channels
---@return boolean alike
local function usual_shape(data)
  local counts, best, channels, seen = {}, nil, 1, 0
  for index = 1, #data, math.ceil(#data / INSPECTED_IMAGES) do
    local rows, cols, own = data:image(index):shape()
    local key = rows .. "x" .. cols
    counts[key] = counts[key] or { rows, cols, count = 0 }
    counts[key].count, channels, seen = counts[key].count + 1, math.max(channels, own), seen + 1
    if not best or counts[key].count > best.count then best = counts[key] end
  end
  return { best[1], best[2], channels }, best.count == seen
end

---@param descriptor Descriptor
---@param image Image
---@return Matrix
local function column_of(descriptor, image)
  local record = descriptor.record
  if descriptor.own then
    return native.real_matrix(descriptor.own(image), "the feature"):reshape(-1, 1)
  end
  if record.pyramid then return pyramid.extract(record.pyramid, image) end
  local rows, cols, channels = table.unpack(record.shape)
  local pixels = (channels == 1 and native.image(image:grey()) or image):resize(rows, cols):pixels()
  if pixels:shape(1) == 1 then pixels = native.ones(channels, 1, { dtype = "f32" }) * pixels end
  return pixels:reshape(-1, 1)
end

---A feature is a gap if any of the pixels that it is made of is missing.
---@param descriptor Descriptor
---@param column Matrix
---@param image Image
---@param mask any
---@return Matrix
local function occlude(descriptor, column, image, mask)
  if descriptor.record.name ~= "pixels" or descriptor.own then
    text.fail("a mask needs a model with features=pixels, not %s", descriptor.record.name)
  end
  local absent = native.image(native.image(mask):channel(1):eq(0))
  local rows, cols = image:shape()
  if absent:shape(1) ~= rows or absent:shape(2) ~= cols then
    text.fail(
      "the mask is %dx%d, but the image is %dx%d",
      absent:shape(1),
      absent:shape(2),
      rows,
      cols
    )
  end
  return native.where(column_of(descriptor, absent):eq(0), column, 0 / 0)
end

---@param descriptor Descriptor
---@param data {matrix: Matrix?, pictures: table?, every_band: boolean?, mask: any}
---@return Matrix
local function unprojected(descriptor, data)
  local record, X = descriptor.record, data.matrix
  if data.pictures then
    if record.name == "numbers" then text.fail "the model was trained on numbers, not on images" end
    local bar <close> = progress.start("features", #data.pictures)
    for index, picture in ipairs(data.pictures) do
      local image = type(picture) == "string"
          and native.read_image(picture, { every_band = data.every_band })
        or native.origin_of(picture) and picture
        or native.image(picture)
      if not record.length then record.range = ranges.widen(record.range, ranges.moments(image)) end
      local column =
        column_of(descriptor, record.length and bands.admit_sample(record, image) or image)
      if data.mask then column = occlude(descriptor, column, image, data.mask) end
      X = X or native.zeros(record.length or #column, #data.pictures, { dtype = column:dtype() })
      if #column ~= X:shape(1) then
        text.fail(
          "%s: it gives %d features, and the others %d",
          type(picture) == "string" and picture or "image " .. index,
          #column,
          X:shape(1)
        )
      end
      X:set(":", index, column)
      bar:advance()
    end
  elseif record.name ~= "numbers" then
    text.fail "the model was trained on images, not on numbers"
  end
  ---@cast X Matrix
  local rows, cols = X:shape()
  if rows ~= (record.length or rows) then
    text.fail(
      "the samples have length %d, but the model takes %d%s",
      rows,
      record.length,
      cols == record.length and "; :t() would fit" or ""
    )
  end
  return X
end

---@param X Matrix
local function refuse_gaps(X)
  if not missing.any(X) then return end
  text.fail "the samples have gaps, which a projection would spread; train without `dimensions` and `random`"
end

---@param record table
---@param X Matrix
---@return Matrix
local function project(record, X)
  if record.projection then refuse_gaps(X) end
  return record.projection and record.projection * (record.mean and X - record.mean or X) or X
end

---@param data Samples
---@param settings table<string, any>
---@return Descriptor
---@return string kind
local function begin(data, settings)
  local kind = settings.features
  if kind and not (kind == "pyramid" or MOST_PIXELS[kind]) then
    if type(kind) == "string" and not kind:lower():find "%.lua$" then
      text.unknown("feature of whole samples", kind, { "pixels", "random", "pyramid" })
    end
    local own = catalogue.find("feature", kind, { "extract" })
    if data.pictures then
      return { record = { name = own.name, source = own.source }, own = own.extract }, "own"
    end
  end
  if not data.pictures then
    if kind and kind ~= "random" then
      text.fail("%s: it holds numbers, and that feature needs images", data.source)
    end
    return { record = { name = "numbers" } }, kind
  end
  local shape, alike = usual_shape(data)
  kind = kind or alike and "pixels" or "pyramid"
  if kind == "pyramid" then
    return { record = { name = kind, pyramid = pyramid.fit(data, settings) } }, kind
  end
  local zoom = math.min(1, math.sqrt(MOST_PIXELS[kind] / (shape[1] * shape[2])))
  return {
    record = {
      name = kind,
      shape = { math.ceil(shape[1] * zoom), math.ceil(shape[2] * zoom), shape[3] },
    },
  },
    kind
end

---@param data Samples
---@param settings table<string, any>
---@return Descriptor
---@return Matrix signals of that data
function descriptors.fit(data, settings)
  local descriptor, kind = begin(data, settings)
  local record, X = descriptor.record, unprojected(descriptor, data)
  record.length = X:shape(1)
  if kind == "random" then
    local count = settings.dimensions or 504
    record.projection = native.randn(
      count,
      record.length,
      { seed = settings.seed, dtype = X:dtype() }
    ) / math.sqrt(count)
  elseif settings.dimensions or kind == "pyramid" then
    refuse_gaps(X)
    record.projection, record.mean = pca.pca(X, settings.dimensions or 3000)
  end
  return descriptor, project(record, X)
end

---@param record table
---@param supplied table[]
---@return Descriptor
function descriptors.restore(record, supplied)
  return {
    record = record,
    own = record.source and catalogue.supplied("feature", record, supplied, "extract").extract,
  }
end

---@param descriptor Descriptor
---@param data {matrix: Matrix?, pictures: table?, every_band: boolean?, mask: any}
---@return Matrix
function descriptors.extract(descriptor, data)
  return project(descriptor.record, unprojected(descriptor, data))
end

---Signals are kept for as long as their data is, so models that are compared share them.
---@type table<Samples, table<Descriptor, Matrix>>
local extracted = setmetatable({}, { __mode = "k" })

---@param descriptor Descriptor
---@param data Samples
---@param known? Matrix the result, from a set that these samples are a part of
---@return Matrix
function descriptors.signals(descriptor, data, known)
  extracted[data] = extracted[data] or {}
  extracted[data][descriptor] = extracted[data][descriptor]
    or known
    or descriptors.extract(descriptor, data)
  return extracted[data][descriptor]
end

return descriptors
