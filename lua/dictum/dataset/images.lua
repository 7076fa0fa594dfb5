-- A set of images with masks. Files are checked once, then read again whenever they are needed.
local adapt = require "dictum.dataset.adapt_coding"
local bands = require "dictum.dataset.bands"
local boxes = require "dictum.dataset.boxes"
local cluster = require "dictum.io.cluster"
local coding = require "dictum.dataset.label_coding"
local decide = require "dictum.dataset.decide_coding"
local drawing = require "dictum.dataset.drawing"
local gaps = require "dictum.dataset.gaps"
local held_cells = require "dictum.dataset.held_cells"
local mask_notes = require "dictum.dataset.mask_notes"
local mask_survey = require "dictum.dataset.mask_survey"
local methods = require "dictum.base.methods"
local native = require "dictum.native"
local options = require "dictum.base.options"
local paths = require "dictum.base.paths"
local progress = require "dictum.base.progress"
local ranges = require "dictum.dataset.ranges"
local text = require "dictum.base.text"

---@class Item
---@field name string
---@field image string|Picture
---@field band_files? string[] from `image` on, if each band has a file
---@field every_band? boolean as `read_image` takes it
---@field mask? string|Matrix
---@field drawing? Drawing what the `label_files` hold, of which `mask` is the first
---@field label_files? string[]
---@field instances? boolean their format makes each shape an object
---@field survey? Survey
---@field moments? Moments
---@field has_gaps? boolean some of its pixels have no data
---@field area? integer its pixels
---@field shape? integer[]
---@field boxes? Box[] in place of a mask
---@field box_file? string
---@field clip? Clip
---@field position? integer in its clip
---@field stack? Stack of which it is a slice
---@field masks? Stack
---@field slice? integer

---@class Dataset
---@field classes string[] the name of each label
---@field task "segmentation"|"classification"|"regression"
---@field source string
---@field digest? string the SHA-256 of `source`, if that is a file which was read whole
---@field class_file? string
---@field items Item[]
---@field clips? boolean the images are frames
---@field coding Coding
---@field given table<string, any> the options it was read with
---@field listed? ClassTable
---@field trained? Coding the model's, from which `coding` was adapted
---@field noted table<string, boolean> what has been said of its masks
---@field withheld? table<Item, boolean> those whose held cells are void
---@operator len: integer
local Dataset = { __name = "Dataset", task = "segmentation" }
Dataset.__index = Dataset

local images = { SEEN_SIDE = 1024 }

---@param item Item
---@return Image
local function read_image(item)
  local image = item.image
  if item.stack then return item.stack:image(item.slice) end
  if item.band_files and item.band_files[2] then return bands.read(item.band_files) end
  if type(image) == "string" then
    return native.read_image(image, { every_band = item.every_band })
  end
  return native.type(image) == "Image" and image --[[@as Image]] or native.image(image)
end

---@param item Item
---@return Matrix ids
---@return table facts
local function read_mask(item)
  local mask = item.mask
  if item.drawing then return drawing.mask(item.drawing, item.shape[1], item.shape[2]) end
  if item.masks then return item.masks.mask(item.slice) end
  if item.boxes then
    local inside = native.zeros(item.shape[1], item.shape[2], { dtype = "i32" })
    for _, box in ipairs(item.boxes) do
      inside = inside | boxes.mask(box, item.shape[1], item.shape[2])
    end
    return 255 * inside, {}
  end
  if type(mask) == "string" then return mask_survey.read(mask) end
  return mask_survey.in_memory(mask --[[@as Matrix]])
end

---@param item Item
---@param exact? boolean its values are not to be taken for blends
---@return table what it found
local function check(item, exact)
  local in_memory = type(item.mask) ~= "string"
  local source = in_memory and item.name or item.mask --[[@as string]]
  local image = in_memory and text.within(source, read_image, item) or read_image(item)
  local rows, cols = image:shape()
  item.shape = { rows, cols }
  local mask = text.within(source, function()
    return { read_mask(item) }
  end)
  local mask_rows, mask_cols = mask[1]:shape()
  if rows ~= mask_rows or cols ~= mask_cols then
    local name = type(item.image) == "string" and item.image or "its image"
    local message = "%s: the mask is %dx%d (rows x columns), but %s is %dx%d"
    text.fail(message, source, mask_rows, mask_cols, name, rows, cols)
  end
  local missing = gaps.of(image)
  local ids = gaps.cover(mask[1], missing)
  return {
    survey = gaps.discount(mask_survey.of(source, ids, mask[2], exact), ids, missing),
    has_gaps = missing and true,
    moments = bands.moments(image),
    area = rows * cols,
    shape = item.shape,
  }
end

---@param items Item[]
---@return Survey[]
local function surveys_of(items)
  local surveys = {}
  for index, item in ipairs(items) do
    surveys[index] = item.survey
  end
  return surveys
end

---Fails on a value that has no class, and says once what was done to the masks.
---@param data Dataset
local function account_for_values(data)
  local counts, surveys = images.counts(data), surveys_of(data.items)
  local notes = mask_notes.on_reading(data.coding, surveys)
  notes.scoring = data.trained and mask_notes.on_scoring(data.coding, surveys, counts)
  for _, subject in ipairs(text.sorted_keys(notes)) do
    if not data.noted[subject] then progress.note("note: %s", notes[subject]) end
    data.noted[subject] = true
  end
end

---@param source string
---@param items Item[]
---@param listed? ClassTable
---@param given table<string, any>
---@param rule? Coding use this coding, and do not decide one
---@return Dataset
function images.new(source, items, listed, given, rule)
  local bar <close> = progress.start("reading", #items)
  local found = cluster.collect(#items, given.sharded, function(index)
    bar:advance()
    return check(items[index], given.instances or rule and rule.instances)
  end)
  for index, item in ipairs(items) do
    items[index] = options.merge(item, found[index])
    local before, shape = items[index - 1], found[index].shape
    if
      item.clip
      and before
      and before.clip == item.clip
      and table.concat(before.shape, "x") ~= table.concat(shape, "x")
    then
      local message =
        "%s: frame %s is %dx%d, but %s is %dx%d; if these are separate pictures, call the folder images"
      text.fail(
        message,
        item.clip.source,
        item.name,
        shape[1],
        shape[2],
        before.name,
        table.unpack(before.shape)
      )
    end
  end
  if not rule then ranges.check_alike(items) end
  local own = rule and adapt.coding(rule, surveys_of(items), listed, given)
    or decide.coding(surveys_of(items), listed, given)
  local data = { source = source, items = items, coding = own, classes = own.classes, noted = {} }
  data.given, data.listed, data.trained = given, listed, rule
  data.clips = items[1].clip and true
  data.class_file = listed and not listed.given and paths.exists(listed.path) and listed.path or nil
  account_for_values(setmetatable(data, Dataset))
  return data
end

---The same images, labelled as a model's training images were. A `foreground`, `void` or `classes`
---that was given for this set still holds.
---@param data Dataset
---@param rule Coding
---@return Dataset
function images.recoded(data, rule)
  if rule == data.trained or rule == data.coding then return data end
  local own = adapt.coding(rule, surveys_of(data.items), data.listed, data.given)
  local copy = options.merge(data, { coding = own, classes = own.classes, trained = rule })
  account_for_values(setmetatable(copy, Dataset))
  return copy
end

---The pixels of each label, with void at 0, in one image or in all of them.
---@param data Dataset
---@param index? integer
---@return table<integer, integer>
function images.counts(data, index)
  local counts = {}
  for label = 0, #data.classes do
    counts[label] = 0
  end
  for _, item in ipairs(index and { data.items[index] } or data.items) do
    for k, label in ipairs(coding.labels(data.coding, item.survey)) do
      counts[label] = counts[label] + item.survey.counts[k]
    end
  end
  return counts
end

---@param data Dataset
---@return integer[] indices of the images that have labels
---@return number covered the share of their pixels that do
function images.labelled(data)
  local indices, void, area = {}, 0, 0
  for index, item in ipairs(data.items) do
    local own = images.counts(data, index)[0]
    if own < item.area then
      indices[#indices + 1], void, area = index, void + own, area + item.area
    end
  end
  return indices, 1 - void / area
end

---@param data Dataset
---@param index any
---@return Item
local function item_at(data, index)
  local item = data.items[index]
  if not item then
    text.fail("the index must be from 1 to %d, not %s", #data.items, text.describe(index))
  end
  return item
end

---@param data Dataset
---@param index integer
---@return Frame
function images.frame(data, index)
  local item = item_at(data, index)
  return {
    image = read_image(item),
    clip = item.clip,
    position = item.position,
    stack = item.stack,
    slice = item.slice,
  }
end

---@return integer
function Dataset:__len()
  return #self.items
end

---The stem of one image's file.
---@param index integer
---@return string
function Dataset:name(index)
  return item_at(self, index).name
end

---One image.
---@param index integer
---@return Image
function Dataset:image(index)
  return read_image(item_at(self, index))
end

---The label of each pixel of one image: 1 to `#data.classes`, or 0 for void. For whole samples and
---no index, a row with the label of each.
---@param index? integer
---@return Matrix
function Dataset:labels(index)
  local item = item_at(self, index)
  local labels = coding.labels(self.coding, item.survey)
  local missing = item.has_gaps and gaps.of(read_image(item)) or nil
  local ids = gaps.cover(read_mask(item), missing)
  local own = gaps.void(native.relabel(ids, item.survey.values, labels), missing)
  return gaps.void(own, self.withheld and self.withheld[item] and held_cells.of(own:shape()) or nil)
end

---For each pixel of an object, a number above 0 that tells it from those which it touches.
---@param data Dataset
---@param index integer
---@param classes? integer[] those that make objects
---@return Matrix
function images.instances(data, index, classes)
  local item, whole = item_at(data, index), setmetatable(options.merge(data), Dataset)
  whole.withheld = nil
  local labels =
    coding.only(data.coding, whole:labels(index), classes or coding.objects(data.coding))
  if not data.coding.instances then return labels end
  local ids, facts = read_mask(item)
  return ((facts.objects or ids):abs() + 1):mul(labels:gt(0))
end

---The true objects of one image, as `connected_pieces` gives them: those of its instance mask, or else
---the pieces of all classes but the background.
---@param index integer
---@return Matrix ids
---@return integer count
function Dataset:objects(index)
  if self.task ~= "segmentation" then text.fail "objects: whole samples have none" end
  return native.connected_pieces(images.instances(self, index))
end

---The rows and columns of a part of a mask, about its middle labelled pixel.
---@param labels Matrix
---@return Matrix rows
---@return Matrix cols
function images.about_labels(labels)
  local function about(occupied)
    local found, side = occupied:find(), math.min(#occupied, images.SEEN_SIDE)
    local first = math.min(#occupied - side, math.max(0, found:get((#found + 1) // 2) - side // 2))
    return native.range(first + 1, first + side)
  end
  local rows = about(labels:any(2))
  return rows, about(labels(rows, ":"):any(1))
end

---An image that has labels, or that part of a large one. A slice or a frame of a clip stays whole.
---@param data Dataset
---@param index integer
---@return Frame
---@return Matrix labels
---@return Matrix rows
---@return Matrix cols
function images.labelled_part(data, index)
  local frame, labels = images.frame(data, index), data:labels(index)
  if frame.stack or frame.clip or #labels <= images.SEEN_SIDE ^ 2 then
    return frame, labels, native.range(1, labels:shape(1)), native.range(1, labels:shape(2))
  end
  local rows, cols = images.about_labels(labels)
  return { image = frame.image:slice(rows, cols) }, labels(rows, cols), rows, cols
end

---The set of some of the images, with the same classes.
---@param indices integer[]|Matrix
---@return Dataset
function Dataset:subset(indices)
  local items = {}
  for position, index in ipairs(native.matrix(indices):tolist()) do
    items[position] = item_at(self, index)
  end
  if #items == 0 then text.fail "subset: there are no indices" end
  return setmetatable(options.merge(self, { items = items }), Dataset)
end

---What stands for a label in the masks.
---@param rule Coding
---@param label integer
---@return string
local function spell_label(rule, label)
  if rule.drawn and label == 0 then return "" end
  if rule.space == "binary" and label > 0 then return coding.spell("binary", rule.values[label]) end
  if label == rule.rest then return "the rest" end
  local spelt = { label == 0 and rule.transparent == "void" and "transparent" or nil }
  for _, pair in ipairs(rule.known) do
    if pair[2] == label then
      spelt[#spelt + 1] = coding.spell(rule.space == "colours" and "colours" or "ids", pair[1])
    end
  end
  return table.concat(spelt, " ")
end

---@return string
function Dataset:__tostring()
  local rule, counts = self.coding, images.counts(self)
  local total = native.sum { table.unpack(counts, 0, #self.classes) }
  local rows = { { "  class", "in masks", "share" } }
  local function add_row(name, label)
    rows[#rows + 1] =
      { "  " .. name, spell_label(rule, label), text.percent(counts[label] / total) }
  end
  for label, name in ipairs(self.classes) do
    add_row(name, label)
  end
  if counts[0] > 0 then add_row("(void)", 0) end
  local sizes = text.count(
    #self,
    self.clips and "frame" or self.items[1].stack and "slice" or "image"
  ) .. ", " .. text.count(#self.classes, "class", "classes")
  local lines = { self.source .. ": " .. sizes, text.columns(rows, true) }
  local unexplained = not self.listed and self.given.void == nil
  local doubt = mask_notes.doubt(rule, surveys_of(self.items), counts, unexplained)
  lines[3] = doubt and "note: " .. doubt
  return table.concat(lines, "\n")
end

methods.need_colon(Dataset)

return images
