-- `dictum.dataset`: labelled data from a folder, a file or memory.
local class_table = require "dictum.dataset.class_table"
local from_arrays = require "dictum.dataset.from_arrays"
local from_table = require "dictum.dataset.from_table"
local images = require "dictum.dataset.images"
local native = require "dictum.native"
local options = require "dictum.options"
local pairing = require "dictum.dataset.pairing"
local paths = require "dictum.paths"
local samples = require "dictum.dataset.samples"
local text = require "dictum.text"

local dataset = {}

---@type Declarations
local mask_options = {
  foreground = { type = "any", help = "black, white, nonzero or a class: it against all the rest" },
  void = {
    type = "any",
    help = "the class, or list of classes, that is unlabelled, in place of 255",
  },
}

---@type Declarations
dataset.options = options.merge(mask_options, {
  label = { type = "any", help = "in a CSV, the name or number of the column of classes" },
  ignore = { type = "any", help = "in a CSV, a column or a list of them to leave out" },
  signals = { type = "string", help = "in an .npz or .mat, the name of the samples" },
  labels = { type = "string", help = "and of their classes" },
  samples = { type = "rows|columns", help = "how the samples lie, if that array is square" },
})

---@type Declarations
local memory_fields = options.merge(mask_options, {
  images = { type = "table" },
  masks = { type = "table" },
  classes = { type = "table" },
  signals = { type = "matrix" },
  labels = { type = "matrix" },
  samples = dataset.options.samples,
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

---@param fields table<string, any>
---@return Dataset
local function from_memory(fields)
  if fields.signals then return samples.new("samples in memory", from_arrays.in_memory(fields)) end
  local count = fields.images and #fields.images or 0
  if count > 0 and fields.labels then
    local raw = from_arrays.in_memory(options.merge(fields, { signals = native.zeros(1, count) }))
    return samples.new(
      "images in memory",
      { pictures = fields.images, labels = raw.labels, classes = raw.classes }
    )
  end
  if count == 0 or count ~= #(fields.masks or {}) then
    text.fail "give a list of `images` and as many `masks`, or `signals` and `labels`"
  end
  local items, rows = {}, {}
  for index, image in ipairs(fields.images) do
    items[index] = { name = "image " .. index, image = image, mask = fields.masks[index] }
  end
  for id, name in pairs(fields.classes or {}) do
    rows[#rows + 1] = { name = tostring(name), value = options.accept("an id", "natural", id) }
  end
  table.sort(rows, function(a, b)
    return a.value < b.value
  end)
  local listed = rows[1] and { path = "classes", colours = false, rows = rows }
  return images.new("images in memory", items, listed, options.pick(mask_options, fields))
end

---The samples of a table or of an array file; nil for any other path.
---@param path string
---@param given table<string, any>
---@param rule? Coding
---@param labelled boolean
---@return RawSamples?
function dataset.read_samples(path, given, rule, labelled)
  local reader = not paths.is_folder(path) and readers[paths.extension(path)]
  return reader and reader.read(path, given, rule, labelled) or nil
end

---@param source any
---@param given? table
---@param rule? Coding read it as the data of this coding was read
---@return Dataset
local function open(source, given, rule)
  local settings = text.within("dataset", options.check, dataset.options, given)
  if native.type(source) == "table" then
    return text.within("dataset", function()
      return from_memory(options.check(memory_fields, options.merge(source, settings)))
    end)
  end
  if type(source) ~= "string" then
    text.fail("the data must be a path or a table, not %s", text.describe(source))
  end
  if not paths.exists(source) then text.fail("%s: no such file or folder", source) end
  local names = rule and rule.space == "names" and rule or nil
  local raw = dataset.read_samples(source, settings, names, true)
  if not raw and not paths.is_folder(source) then
    text.fail("%s: the data must be a folder, or a .csv, .npz or .mat file", source)
  end
  raw = raw or not pairing.looks_paired(source) and samples.from_folders(source) or nil
  local for_masks = options.pick(mask_options, settings)
  if raw and next(for_masks) then
    text.fail("%s: `%s` is for masks, and this has whole samples", source, (next(for_masks)))
  end
  if raw then return samples.new(source, raw, names) end
  local items = pairing.pair(source)
  if rule and not names and next(for_masks) == nil then
    return images.new(source, items, nil, for_masks, rule)
  end
  return images.new(source, items, class_table.find(source), for_masks)
end

---Labelled data. To segment: a folder with `images/` and `masks/`, or `{images, masks, classes}`.
---To classify: a folder for each class, a .csv, .npz or .mat, or `{signals, labels, classes}`.
---@param source string|table
---@param given? table
---@return Dataset
function dataset.dataset(source, given)
  return open(source, given)
end

---Takes a Dataset, or what `dictum.dataset` takes. With a coding, the result has its labels.
---@param source Dataset|string|table
---@param rule? Coding
---@param given? table
---@return Dataset
function dataset.resolve(source, rule, given)
  local data = native.type(source) == "Dataset" and source --[[@as Dataset]]
    or open(source, given, rule)
  if not rule then return data end
  if (rule.space == "names") ~= (data.task == "classification") then
    text.fail("%s: it is data for %s, but the model is not", data.source, data.task)
  end
  return data.task == "classification" and samples.recoded(data --[[@as Samples]], rule)
    or images.recoded(data, rule)
end

return dataset
