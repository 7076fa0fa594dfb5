-- `dictum.dataset`: labelled data from a folder or from memory.
local class_table = require "dictum.dataset.class_table"
local images = require "dictum.dataset.images"
local native = require "dictum.native"
local options = require "dictum.options"
local pairing = require "dictum.dataset.pairing"
local paths = require "dictum.paths"
local text = require "dictum.text"

local dataset = {}

---@type Declarations
dataset.options = {
  foreground = { type = "any", help = "black, white, nonzero or a class: it against all the rest" },
  void = {
    type = "any",
    help = "the class, or list of classes, that is unlabelled, in place of 255",
  },
}

---@type Declarations
local memory_fields = {
  images = { type = "table", help = "a list of images" },
  masks = { type = "table", help = "a Matrix of ids for each" },
  classes = { type = "table", help = "the name of each id, such as {[0] = 'sky', 'sea'}" },
}

---@param source table
---@param given table<string, any>
---@return Dataset
local function from_memory(source, given)
  local fields = options.check(options.merge(memory_fields, dataset.options), source)
  local count = fields.images and #fields.images or 0
  if count == 0 or count ~= #(fields.masks or {}) then
    text.fail "dataset: give a list of `images` and as many `masks`"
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
  given = options.merge(options.pick(dataset.options, fields), given)
  return images.new("images in memory", items, listed, given)
end

---@param source any
---@param given? table
---@param rule? Coding read the masks of a folder with this coding
---@return Dataset
local function open(source, given, rule)
  local settings = text.within("dataset", options.check, dataset.options, given)
  if native.type(source) == "table" then return from_memory(source, settings) end
  if type(source) ~= "string" then
    text.fail("the data must be a path or a table, not %s", text.describe(source))
  end
  if not paths.is_folder(source) then
    local cause = paths.exists(source) and "not a folder with images/ and masks/"
      or "no such folder"
    text.fail("%s: %s", source, cause)
  end
  local items = pairing.pair(source)
  if rule and next(settings) == nil then return images.new(source, items, nil, settings, rule) end
  return images.new(source, items, class_table.find(source), settings)
end

---Reads a folder with `images/` and `masks/`, or takes `{images = {...}, masks = {...}}`. Every
---file is checked now, and one coding is decided for all the masks.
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
  return rule and images.recoded(data, rule) or data
end

return dataset
