-- `dictum.dataset`: labelled data from a folder, a file or memory.
local class_table = require "dictum.dataset.class_table"
local clips = require "dictum.dataset.clips"
local drawn_classes = require "dictum.dataset.drawn_classes"
local folders = require "dictum.dataset.folders"
local from_arrays = require "dictum.dataset.from_arrays"
local from_table = require "dictum.dataset.from_table"
local images = require "dictum.dataset.images"
local native = require "dictum.native"
local options = require "dictum.base.options"
local pairing = require "dictum.dataset.pairing"
local paths = require "dictum.base.paths"
local progress = require "dictum.base.progress"
local samples = require "dictum.dataset.samples"
local stacks = require "dictum.dataset.stacks"
local text = require "dictum.base.text"

local dataset = {}

---@type Declarations
local mask_options = {
  foreground = { type = "any", help = "black, white, nonzero or a class: it against all the rest" },
  void = {
    type = "any",
    help = "the class, or list of classes, that is unlabelled, in place of 255",
  },
  outside = {
    type = "background|unlabelled",
    synonyms = { unlabeled = "unlabelled", void = "unlabelled" },
    help = "what lies outside shapes; by default background, unless that is drawn or they are strokes",
  },
  stroke_width = {
    type = "positive",
    help = "of lines and points among shapes, in pixels; by default 1",
  },
  instances = {
    type = "boolean",
    help = "each value of a mask but 0, or each shape, is an object; by default so for COCO",
  },
  classes = {
    type = "table",
    help = 'the class of each value in the masks, as in {[0] = "sky", ["128,0,0"] = "roof"}',
  },
}

---@type Declarations
dataset.options = options.merge(mask_options, {
  frames = { type = "string", help = 'of each clip, a range such as "1:35"' },
  split = {
    type = "string",
    help = "of data in parts, the one to read; by default train, or for scoring val or else test",
  },
  stack = {
    type = "boolean",
    help = "the pages of a TIFF, or the first axis of an array, are slices",
  },
  every_band = { type = "boolean", help = "of a TIFF, also use a band that is tagged as alpha" },
  sharded = {
    type = "boolean",
    help = "share the checking of the files among the ranks, which all make this call",
  },
  label = { type = "any", help = "in a CSV, the name or number of the column of classes" },
  ignore = { type = "any", help = "in a CSV, a column or a list of them to leave out" },
  signals = { type = "string", help = "in an .npz or .mat, the name of the samples or pictures" },
  labels = { type = "string", help = "and of their classes or masks" },
  targets = {
    type = "any",
    help = "for regression, the numbers to predict: a CSV's column or a list of them, or an array's name",
  },
  rows = {
    type = "boolean",
    help = "whether that array's first axis counts the samples, or its last; needed if both could",
  },
})

---@type Declarations
local memory_fields = options.merge(mask_options, {
  images = { type = "table" },
  frames = { type = "table" },
  masks = { type = "table" },
  signals = { type = "matrix" },
  mask = { type = "mask" },
  labels = { type = "matrix" },
  targets = { type = "matrix" },
  rows = dataset.options.rows,
  stack = dataset.options.stack,
})

local readers = {
  npz = from_arrays,
  mat = from_arrays,
  npy = from_arrays,
  csv = from_table,
  tsv = from_table,
  txt = from_table,
  data = from_table,
}

---Makes the items the slices of one stack.
---@param source string
---@param items Item[]
---@param pictures Picture[]
local function join_slices(source, items, pictures)
  local stack = stacks.of_pictures(source, pictures)
  for slice, item in ipairs(items) do
    item.stack, item.slice = stack, slice
  end
end

---A model remembers how the planes of its training files were read.
---@param data Dataset
---@param flat? string from `stacks.expand`
---@return Dataset
local function with_reading(data, flat)
  local first = data.items[1]
  if not data.trained and (first.stack or flat) then
    data.coding =
      options.merge(data.coding, { stacks = first.stack and true, planes_as_bands = flat and true })
  end
  if flat then
    progress.note(
      "note: %s is a stack, but its mask has one plane, so its slices are read as bands",
      flat
    )
  end
  local uniform = 0
  for _, item in ipairs(data.coding.space == "binary" and data.items or {}) do
    uniform = uniform + (item.stack and #item.survey.values == 1 and 1 or 0)
  end
  if 2 * uniform > #data then
    local message = "note: %d of %d slices are all black or all white, and count as labelled. If they "
      .. "are not, save the classes as 0 and 1, and those slices as 255"
    progress.note(message, uniform, #data)
  end
  return data
end

---Stacks as .npy files in images/ and masks/.
---@param source string
---@return Found?
local function find_arrays(source)
  local folder = paths.is_folder(source) and pairing.image_folder(source)
  local masks = folder and paths.find(source, "masks")
  if not (folder and masks and paths.arrays(folder)[1]) then return nil end
  local items, listed = pairing.items(paths.arrays(folder), folder), paths.arrays(masks)
  table.move(paths.pictures(masks), 1, #paths.pictures(masks), #listed + 1, listed)
  return { folder = source, items = pairing.labelled(items, pairing.match(items, listed), masks) }
end

---@param fields table<string, any>
---@return Dataset
local function from_memory(fields)
  if fields.signals then return samples.new("samples in memory", from_arrays.in_memory(fields)) end
  fields.images = fields.images or fields.frames
  local clip = fields.frames and clips.of_pictures("frames in memory", fields.frames)
  local count = fields.images and #fields.images or 0
  if count > 0 and (fields.labels or fields.targets) then
    local raw = from_arrays.in_memory(options.merge(fields, { signals = native.zeros(1, count) }))
    return samples.new("images in memory", {
      pictures = fields.images,
      labels = raw.labels,
      classes = raw.classes,
      targets = raw.targets,
    })
  end
  if count == 0 or count ~= #(fields.masks or {}) then
    text.fail "give a list of `images` and as many `masks`, or `signals` and `labels`"
  end
  local items = {}
  for index, image in ipairs(fields.images) do
    items[index] = {
      name = "image " .. index,
      image = image,
      mask = fields.masks[index],
      clip = clip,
      position = index,
    }
  end
  if fields.stack then join_slices("the stack", items, fields.images) end
  local listed = class_table.given(fields.classes or {})
  -- These may be the set's own names, which need not be those of a model that it is scored by.
  if listed then listed.lenient = true end
  return with_reading(
    images.new("images in memory", items, listed, options.pick(mask_options, fields))
  )
end

---The samples of a table or of an array file; nil for any other path.
---@param path string
---@param given table<string, any>
---@param rule? Coding
---@param labelled boolean
---@return RawSamples?
function dataset.read_samples(path, given, rule, labelled)
  local reader = not paths.is_folder(path) and readers[paths.extension(path)]
  if reader == from_table and rule and rule.space ~= "names" then rule = nil end
  return reader and reader.read(path, given, rule, labelled) or nil
end

---The pictures in an array file; nil for a path of another kind.
---@param path string
---@param given table<string, any>
---@param rule Coding
---@return RawSamples?
function dataset.read_pictures(path, given, rule)
  if readers[paths.extension(path)] ~= from_arrays then return nil end
  local raw = from_arrays.read(path, given, rule, false)
  if not raw.pictures then
    text.fail("%s: it holds no pictures, which are N x rows x columns (x channels)", path)
  end
  return raw
end

---@param source string
---@param raw RawSamples
---@return Item[]
local function items_of(source, raw)
  local items = {}
  for index, image in ipairs(raw.pictures) do
    local name = ("%s:%d"):format(paths.name(source), index)
    items[index] = { name = name, image = image, mask = raw.masks[index] }
  end
  return items
end

---@param source any
---@param given? table
---@param rule? Coding read it as the data of this coding was read
---@return Dataset
local function open(source, given, rule)
  local settings = text.within("dataset", options.check, dataset.options, given)
  if native.type(source) == "table" then
    return text.within("dataset", function()
      return from_memory(
        options.check(memory_fields, from_arrays.with_lists(options.merge(source, settings)))
      )
    end)
  end
  if type(source) ~= "string" then
    text.fail("the data must be a path or a table, not %s", text.describe(source))
  end
  if not paths.exists(source) then text.fail("%s: no such file or folder", source) end
  local names = rule and rule.space == "names" and rule or nil
  local raw, for_masks =
    dataset.read_samples(source, settings, rule, true), options.pick(mask_options, settings)
  if settings.targets and not raw then
    text.fail("%s: `targets` is for a table or a file of arrays", source)
  end
  ---@type Found
  local found, reading = { folder = paths.parent(source) }, nil
  if raw and raw.masks then
    found.items, reading = items_of(source, raw), raw.reading
    if settings.stack then join_slices(source, found.items, raw.pictures) end
    raw = nil
  elseif not raw then
    local request = {
      split = settings.split,
      frames = settings.frames,
      scoring = rule ~= nil,
      whole = names ~= nil,
    }
    found = (settings.stack or rule and rule.stacks) and find_arrays(source)
      or folders.find(source, request)
    raw = not found.items and samples.from_folders(found.folder) or nil
  end
  if raw and next(for_masks) then
    text.fail("%s: `%s` is for masks, and this has whole samples", source, (next(for_masks)))
  end
  if raw then
    local whole = samples.new(source, raw, names)
    whole.every_band = settings.every_band
    return whole
  end
  for _, item in ipairs(found.items) do
    item.every_band = settings.every_band
  end
  local listed = text.within("classes", class_table.given, settings.classes or {})
    or folders.classes(found, source)
  for_masks.sharded = settings.sharded
  found.items, listed = text.all_within(
    source,
    drawn_classes.settle,
    found.items,
    listed,
    for_masks,
    not names and rule or nil
  )
  local items, flat = stacks.expand(found.items, settings)
  local data = images.new(source, items, listed, for_masks, not names and rule or nil)
  if reading and not rule then data.coding = options.merge(reading, data.coding) end
  return with_reading(data, flat)
end

---A file of training samples is not read again, and may be another by the time of training, so it is
---hashed now.
---@param source any
---@param given? table
---@param rule? Coding
---@return Dataset
local function open_and_hash(source, given, rule)
  local data = open(source, given, rule)
  local is_file = type(source) == "string" and not paths.is_folder(source)
  data.digest = is_file and not rule and not data.clips and native.hash_file(source) or nil
  return data
end

---Labelled data. To segment: a folder with `images/` and `masks/`, a labelling tool's export,
---clips, or `{images, masks, classes}`, with `frames` in place of `images` for a clip. To classify:
---a folder for each class, a .csv, .npz or .mat, or `{signals, labels, classes, mask}`. For both, the
---pictures may be one Array of N x rows x columns (x channels), in a file or as `images`, with
---labels or an Array of masks. For regression, `targets` stand in place of labels.
---@param source string|table
---@param given? table
---@return Dataset
function dataset.dataset(source, given)
  return open_and_hash(source, given)
end

---Takes a Dataset, or what `dictum.dataset` takes. With a coding, the result has its labels.
---@param source Dataset|string|table
---@param rule? Coding
---@param given? table
---@return Dataset
function dataset.resolve(source, rule, given)
  local data = native.type(source) == "Dataset" and source --[[@as Dataset]]
    or open_and_hash(source, given, rule)
  if not rule then return data end
  if
    data.task
    ~= (
      rule.target_names and "regression"
      or rule.space == "names" and "classification"
      or "segmentation"
    )
  then
    text.fail("%s: it is data for %s, but the model is not", data.source, data.task)
  end
  return data.task ~= "segmentation" and samples.recoded(data --[[@as Samples]], rule)
    or images.recoded(data, rule)
end

return dataset
