-- A set of whole samples, each with a class or with numbers to predict: columns of numbers, or images.
local methods = require "dictum.base.methods"
local native = require "dictum.native"
local options = require "dictum.base.options"
local paths = require "dictum.base.paths"
local progress = require "dictum.base.progress"
local text = require "dictum.base.text"

---What a reader found.
---@class RawSamples
---@field matrix? Matrix a column for each sample
---@field pictures? (string|Picture)[] in place of that
---@field labels? (string|number|false)[] the class of each; "" for none, and false for a 0 that is
---none unless a model has the class 0
---@field masks? Matrix[] in place of those, for pictures to segment
---@field targets? Matrix or a row for each number to predict
---@field layout? Layout of pictures that came in one array
---@field names? string[]
---@field classes? (string|number)[] their order, if it is given
---@field reading? table how the file was read

---@class Samples: Dataset
---@field matrix? Matrix
---@field pictures? (string|Picture)[]
---@field every_band? boolean as `read_image` takes it
---@field truth Matrix a row of labels, or the targets
---@field names string[]
---@field target_names? string[] as its table heads them
---@field unlabelled? integer the samples that were left out
---@field with_zeros? RawSamples all of them, if that was for a 0 that may be a class
---@operator len: integer
local Samples = { __name = "Dataset", task = "classification" }
Samples.__index = Samples

local samples = {}

local MAX_CLASSES, SHOWN_CLASSES = 16384, 12
local GAPS = { na = true, ["n/a"] = true, ["#n/a"] = true, nan = true, ["?"] = true }

---A number has one name, whether it was stored as 3 or as 3.0.
---@param label any
---@return string
local function name_of(label)
  if type(label) == "string" then return label end
  options.accept("each label", "number", label)
  return tostring(math.tointeger(label) or label)
end

---@param raw RawSamples
---@param kept integer[]
---@return table
local function part_of(raw, kept)
  local part = {
    matrix = raw.matrix
      and (#kept == raw.matrix:shape(2) and raw.matrix or raw.matrix:columns(kept)),
    pictures = raw.pictures and {},
    names = {},
  }
  for position, index in ipairs(kept) do
    part.names[position] = raw.names and raw.names[index] or tostring(index)
    if raw.pictures then part.pictures[position] = raw.pictures[index] end
  end
  return part
end

---@param source string
---@param names string[] of each sample's class
---@param classes string[]
---@return Matrix
local function numbered(source, names, classes)
  local label_of, labels = {}, {}
  -- A model may have classes whose names were not cleaned.
  for label, name in ipairs(classes) do
    label_of[text.clean_name(name)] = label
  end
  for label, name in ipairs(classes) do
    label_of[name] = label
    if tonumber(name) then label_of[tonumber(name)] = label end
  end
  for index, name in ipairs(names) do
    labels[index] = label_of[name] or label_of[text.clean_name(name)] or label_of[tonumber(name)]
    if not labels[index] then
      local near = text.nearest(name, classes)
      text.fail(
        "%s: the class %s was not in the training data%s",
        source,
        text.describe(name),
        near and ('; the nearest is "%s"'):format(near) or ""
      )
    end
  end
  return native.matrix(labels, { dtype = "i32" })
end

---Tells of classes that are probably a slip.
---@param classes string[]
local function note_doubts(classes)
  local spelt = {}
  for _, class in ipairs(classes) do
    local folded, name = tonumber(class) or text.fold(class), text.describe(class)
    if spelt[folded] then
      progress.note("note: %s and %s are different classes", spelt[folded], name)
    elseif GAPS[folded] then
      progress.note("note: %s is taken as a class; a sample with no label has an empty one", name)
    end
    spelt[folded] = name
  end
end

---The name of a model's class 0, or "".
---@param rule? Coding
---@return string
local function class_zero(rule)
  for _, class in ipairs(rule and rule.classes or {}) do
    if tonumber(class) == 0 then return class end
  end
  return ""
end

---Samples that lack a target are left out.
---@param source string
---@param raw RawSamples
---@param rule? Coding
---@return Samples
local function with_targets(source, raw, rule)
  local targets = assert(raw.targets):astype "f64"
  local kept, names = (~targets:isnan():any(1)):find():tolist(), {}
  if targets:abs():eq(math.huge):any() then text.fail("%s: the targets hold infinity", source) end
  if #kept == 0 then text.fail("%s: no sample has all its targets", source) end
  if raw.matrix and raw.matrix:shape(1) == 0 then
    text.fail("%s: the samples have no features", source)
  end
  if #kept < targets:shape(2) then
    progress.note(
      "note: left out %s with a target missing",
      text.count(targets:shape(2) - #kept, "sample")
    )
  end
  for index = 1, targets:shape(1) do
    names[index] = targets:shape(1) == 1 and "target" or "target " .. index
  end
  local data = part_of(raw, kept)
  data.source, data.task, data.classes, data.truth = source, "regression", {}, targets:columns(kept)
  data.target_names = (raw.reading or {}).target_names
  data.coding = rule
    or options.merge(
      { target_names = names },
      raw.reading,
      { space = "names", classes = {}, length = raw.matrix and raw.matrix:shape(1) }
    )
  return setmetatable(data, Samples)
end

---@param source string
---@param raw RawSamples
---@param rule? Coding take the classes of this
---@return Samples
function samples.new(source, raw, rule)
  if raw.targets then return with_targets(source, raw, rule) end
  local kept, names, seen, classes = {}, {}, {}, {}
  local zero, has_zeros = class_zero(rule), false
  for index, label in ipairs(raw.labels) do
    local name = text.within(source, name_of, label or zero)
    local clean = text.clean_name(name)
    if clean ~= "" then
      kept[#kept + 1], names[#kept + 1], seen[clean] = index, name, true
    end
    has_zeros = has_zeros or not label
  end
  if #kept == 0 then text.fail("%s: there are no labelled samples", source) end
  if #kept < #raw.labels then
    progress.note("note: left out %s with no label", text.count(#raw.labels - #kept, "sample"))
  end
  if raw.matrix and raw.matrix:shape(1) == 0 then
    text.fail("%s: the samples have no features", source)
  end
  for label, class in
    ipairs(rule and rule.classes or raw.classes or text.natural_order(text.sorted_keys(seen)))
  do
    classes[label] = name_of(class)
  end
  if #classes > MAX_CLASSES then
    text.fail(
      "%s: it has %d classes, and the limit is %d; is that the right column?",
      source,
      #classes,
      MAX_CLASSES
    )
  end
  if not rule then note_doubts(classes) end
  if
    not rule
    and #classes > 20
    and 2 * #classes > #kept
    and tonumber(classes[1])
    and tonumber(classes[#classes])
  then
    progress.note(
      "warning: %s: most of its %d classes have one sample; to predict a number, say --targets",
      source,
      #classes
    )
  end
  local data = part_of(raw, kept)
  data.unlabelled = #kept < #raw.labels and #raw.labels - #kept or nil
  data.with_zeros = has_zeros and raw or nil
  data.source, data.classes, data.truth = source, classes, numbered(source, names, classes)
  data.coding = rule
    or options.merge(
      raw.reading,
      { space = "names", classes = classes, length = raw.matrix and raw.matrix:shape(1) }
    )
  return setmetatable(data, Samples)
end

---Targets with a model's headings go by those, and any others by their places.
---@param data Samples
---@param names string[]
---@return Samples
local function in_order_of(data, names)
  local places, order = {}, {}
  for place, name in ipairs(data.target_names or {}) do
    places[text.fold(name)] = place
  end
  for index, name in ipairs(names) do
    order[index] = places[text.fold(name)]
    if not order[index] then return data end
  end
  if not order[2] then return data end
  return setmetatable(
    options.merge(data, { truth = data.truth:rows(order), target_names = names }),
    Samples
  )
end

---The same samples with a model's labels.
---@param data Samples
---@param rule Coding
---@return Samples
function samples.recoded(data, rule)
  if rule.target_names and #rule.target_names ~= data.truth:shape(1) then
    text.fail(
      "%s: it has %s, but the model has %d",
      data.source,
      text.count(data.truth:shape(1), "target"),
      #rule.target_names
    )
  end
  if rule.target_names then return in_order_of(data, rule.target_names) end
  if data.coding == rule then return data end
  if data.with_zeros and class_zero(rule) ~= "" then
    progress.note "note: the model has a class 0, so here the label 0 means that"
    local whole = samples.new(data.source, data.with_zeros, rule)
    whole.every_band = data.every_band
    return whole
  end
  local labels = {}
  for index, label in ipairs(data.truth:tolist()) do
    labels[index] = data.classes[label]
  end
  local recoded = samples.new(
    data.source,
    { matrix = data.matrix, pictures = data.pictures, names = data.names, labels = labels },
    rule
  )
  recoded.unlabelled, recoded.every_band = data.unlabelled, data.every_band
  return recoded
end

---A folder with a folder of images for each class; or nil if it is not one.
---@param folder string
---@return RawSamples?
function samples.from_folders(folder)
  local raw = { pictures = {}, labels = {}, names = {} }
  for _, inner in ipairs(paths.list(folder)) do
    local class = paths.name(inner)
    for _, path in ipairs(paths.is_folder(inner) and paths.pictures(inner) or {}) do
      local index = #raw.labels + 1
      raw.pictures[index], raw.labels[index], raw.names[index] =
        path, class, class .. "/" .. paths.name(path)
    end
  end
  return raw.labels[1] and raw or nil
end

---@param self Samples
---@param index any
---@return integer
local function checked(self, index)
  if not self.names[index] then
    text.fail("the index must be from 1 to %d, not %s", #self, text.describe(index))
  end
  return index
end

---@return integer
function Samples:__len()
  return #self.names
end

---@param index integer
---@return string
function Samples:name(index)
  return self.names[checked(self, index)]
end

---@param index integer
---@return Image
function Samples:image(index)
  if not self.pictures then text.fail "these samples are not images; data:signals() gives them" end
  local picture = self.pictures[checked(self, index)]
  return type(picture) == "string" and native.read_image(picture, { every_band = self.every_band })
    or native.image(picture --[[@as Picture]])
end

---@param index? integer
---@return Matrix
function Samples:labels(index)
  if self.task == "regression" then
    text.fail "these samples have no labels; data:targets() gives their targets"
  end
  return index and self.truth(":", checked(self, index)) or self.truth:copy()
end

---For regression, a row for each number to predict.
---@return Matrix
function Samples:targets()
  if self.task ~= "regression" then
    text.fail "these samples have no targets; data:labels() gives their labels"
  end
  return self.truth:copy()
end

---@type Declarations
samples.signals_options = {
  size = { type = "any", help = "resize each image to this side, or to {rows, cols}" },
  grey = { default = false, type = "boolean", help = "make each image grey" },
}

---@param self Samples
---@param settings table<string, any>
---@return Matrix
---@return integer[] shape
local function pixel_columns(self, settings)
  local size, X, shape =
    type(settings.size) == "number" and { settings.size, settings.size } or settings.size, nil, nil
  if size and type(size) ~= "table" then text.fail "size must be a side, or {rows, cols}" end
  local bar <close> = progress.start("reading", #self)
  for index = 1, #self do
    local image = self:image(index)
    image = settings.grey and native.image(image:grey()) or image
    image = size and image:resize(size[1], size[2]) or image
    shape, X = shape or { image:shape() }, X or native.zeros(#image, #self, { dtype = "f32" })
    local own, first = table.concat({ image:shape() }, "x"), table.concat(shape, "x")
    if own ~= first then
      local remedy = image:shape(3) == shape[3] and "give a `size`" or "set grey = true"
      text.fail("%s is %s, but %s is %s; %s", self.names[index], own, self.names[1], first, remedy)
    end
    X:set(":", index, image:reshape(-1, 1))
    bar:advance()
  end
  return assert(X), assert(shape)
end

---A column for each whole sample. Images are laid out as `patches` lays out a patch, and their shape, which
---`show` takes, comes second.
---@param given? table
---@return Matrix
---@return integer[]? shape
function Samples:signals(given)
  local settings = text.within("signals", options.check, samples.signals_options, given)
  if not self.matrix then return text.all_within("signals", pixel_columns, self, settings) end
  if settings.size or settings.grey then
    text.fail "signals: `size` and `grey` are for images, and these are numbers"
  end
  return self.matrix:copy()
end

---@param indices integer[]|Matrix
---@return Samples
function Samples:subset(indices)
  local kept = native.matrix(indices):tolist()
  for position, index in ipairs(kept) do
    kept[position] = math.tointeger(checked(self, index))
  end
  if #kept == 0 then text.fail "subset: there are no indices" end
  local part = part_of({ pictures = self.pictures, names = self.names }, kept)
  local subset = options.merge(
    self,
    part,
    { truth = self.truth:columns(kept), matrix = self.matrix and self.matrix:columns(kept) }
  )
  subset.unlabelled, subset.with_zeros = nil, nil
  return setmetatable(subset, Samples)
end

---@return string
function Samples:__tostring()
  local kind = self.matrix
      and ("%s of length %d"):format(text.count(#self, "sample"), self.matrix:shape(1))
    or text.count(#self, "image")
  if self.task == "regression" then
    return ("%s: %s, %s"):format(self.source, kind, text.count(self.truth:shape(1), "target"))
  end
  local rows = { { "  class", "samples" } }
  for label = 1, math.min(#self.classes, SHOWN_CLASSES) do
    rows[label + 1] = { "  " .. self.classes[label], tostring(self.truth:eq(label):nnz()) }
  end
  if #self.classes > SHOWN_CLASSES then rows[#rows + 1] = { "  ..." } end
  return ("%s: %s, %s\n%s"):format(
    self.source,
    kind,
    text.count(#self.classes, "class", "classes"),
    text.columns(rows, true)
  )
end

methods.need_colon(Samples)

return samples
