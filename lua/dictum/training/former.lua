-- Going on from a model that exists: the option `from`.
local dataset = require "dictum.dataset"
local features = require "dictum.extract.grid_features"
local images = require "dictum.dataset.images"
local json = require "dictum.io.json"
local model = require "dictum.model"
local native = require "dictum.native"
local options = require "dictum.base.options"
local progress = require "dictum.base.progress"
local text = require "dictum.base.text"
local tree = require "dictum.base.tree"

---The part of an earlier model from which a recipe starts.
---@class Former
---@field parameters table
---@field features table
---@field classes integer[] for each of the recipe's classes, its number in those parameters, or 0
---@field taken? boolean the recipe has asked for it

local former = {}

local LEAST_SHARE, NEW_CLASS_SHARE = 1 / 6, 1 / 2 -- of a fresh run's rounds
local IN_MEMORY = options.declare { void = {}, foreground = {}, instances = {} }
local OF_THE_RUN = { iterations = true, minutes = true, seed = true }

---@param source any
---@return Model
function former.open(source)
  local old = type(source) == "string" and model.load_model(source) or source
  if native.type(old) ~= "Model" then
    text.fail("`from` must be a Model or its file, not %s", text.describe(source))
  end
  if old.task ~= "segmentation" then
    text.fail("`from` takes a model that segments, and this one is for %s; train afresh", old.task)
  end
  return old
end

---The options of `dictum.dataset` with which a model's masks were read.
---@param old Model
---@return table<string, any>
function former.reading(old)
  local rule, void = model.coding(old), {}
  if rule.drawn then return options.merge(rule.drawn, { stack = rule.stacks }) end
  for _, pair in ipairs(rule.space ~= "binary" and rule.known or {}) do
    void[#void + 1] = pair[2] == 0 and pair[1] or nil
  end
  local usual = not void[2] and void[1] == 255 or rule.space == "binary" and rule.values[2] == 255
  return {
    void = not usual and void[1] and void or nil,
    foreground = rule.rest
        and not (rule.space == "binary" and usual)
        and (rule.rest == 2 and "nonzero" or rule.values[2])
      or nil,
    instances = rule.instances,
    stack = rule.stacks,
  }
end

---The data, with the model's names for the values that it does not name itself.
---@param old Model
---@param data Dataset
---@return Dataset
local function named(old, data)
  local rule, own, names = model.coding(old), data.coding, {}
  if data.listed or rule.drawn or rule.space ~= own.space or rule.rest ~= own.rest then
    return data
  end
  for label, value in ipairs(rule.values) do
    names[value] = rule.classes[label]
  end
  local classes = {}
  for label, value in ipairs(own.values) do
    classes[label] = names[value] or own.classes[label]
  end
  local renamed = { classes = classes, coding = options.merge(own, { classes = classes }) }
  return setmetatable(options.merge(data, renamed), getmetatable(data))
end

---@param old Model
---@param source Dataset|string|table
---@return Dataset
function former.data(old, source)
  if native.type(source) == "table" then
    source = options.merge(options.pick(IN_MEMORY, former.reading(old)), source)
  end
  local data = dataset.resolve(source, nil, type(source) == "string" and former.reading(old) or nil)
  if data.task ~= "segmentation" then
    text.fail("%s: it is data for %s, but `from` is a model that segments", data.source, data.task)
  end
  return named(old, data)
end

---@param content ModelContent
---@param data Dataset
---@return integer[] classes as a Former has them
---@return string[] added
local function match_classes(content, data)
  local rule, by_name, by_value = content.coding, {}, {}
  for number, label in ipairs(content.present) do
    by_name[text.fold(rule.classes[label])] = number
    -- Black and white masks become ids when a third class is added.
    by_value[rule.space == "binary" and rule.values[label] // 255 or rule.values[label]] = number
  end
  local counts, classes, added = images.counts(data), {}, {}
  for label, name in ipairs(data.classes) do
    local number = by_name[text.fold(name)]
      or not (data.listed or rule.drawn) and by_value[data.coding.values[label]]
    if counts[label] > 0 then
      classes[#classes + 1], added[#added + 1] = number or 0, not number and name or nil
    end
  end
  return classes, added
end

---The given options, and for the rest those of the model. The rounds are few, unless much is new.
---@param old Model
---@param recipe Recipe
---@param declarations Declarations
---@param data Dataset
---@param given table<string, any>
---@return table<string, any>
function former.options(old, recipe, declarations, data, given)
  local content, kept = model.engine(old).content, {}
  local is_dense = content.features.name == "pixels"
  if is_dense ~= (recipe.pixelwise or false) and not recipe.finer then
    text.fail("%s cannot go on from a model of %s; train that recipe", recipe.name, old.recipe)
  end
  for name, value in pairs(content.options) do
    local is_own = old.recipe == recipe.name or not is_dense and features.options[name]
    local is_plain = type(value) ~= "table" and value ~= "(function)"
    if declarations[name] and is_own and is_plain and not OF_THE_RUN[name] then
      kept[name] = value
    end
  end
  kept.model = recipe.finer and (is_dense and "dense" or content.fine and "both" or "grid") or nil
  for _, name in ipairs { "model", "normalise", "slices", table.unpack(recipe.fixed or { "atoms" }) } do
    if given[name] ~= nil and given[name] ~= kept[name] then
      text.fail("%s: `%s` cannot change when training goes on from a model", recipe.name, name)
    end
  end
  local _, added = match_classes(content, data)
  local labelled = native.sum { table.unpack(images.counts(data)) }
  local share = math.max(
    added[1] and NEW_CLASS_SHARE or LEAST_SHARE,
    1 - (content.labelled or labelled) / labelled
  )
  kept.iterations = math.ceil(share * declarations.iterations.default - 1e-9)
  if added[1] then progress.note("new classes: %s", table.concat(added, ", ")) end
  kept = options.merge(kept, given)
  kept.from = nil
  return kept
end

---What a grid recipe starts from, and what a pixelwise one does.
---@param old Model
---@param data Dataset
---@return {grid: Former?, fine: Former?}
function former.parts(old, data)
  local content = model.engine(old).content
  local function part(of)
    local record = tree.copy(of.features)
    record.bands.factor = nil
    return {
      parameters = of.parameters,
      features = record,
      classes = (match_classes(content, data)),
    }
  end
  if content.features.name == "pixels" then return { fine = part(content) } end
  return { grid = part(content), fine = content.fine and part(content.fine) }
end

---Gives an extractor the scaling that the former dictionaries were trained on.
---@param part Former
---@param extractor Extractor
function former.take_features(part, extractor)
  local function spelt(record)
    local words = {}
    for index, feature in ipairs(record.parts) do
      words[index] = feature.name .. json.encode(options.recorded(feature.settings))
    end
    return table.concat(words)
  end
  if spelt(part.features) ~= spelt(extractor.record) then
    text.fail "the features cannot change when training goes on from a model; give those that it has"
  end
  extractor.record = part.features
end

---What tells one model from another.
---@param old Model
---@return string
function former.digest(old)
  return native.hash(json.encode { old.history, old.provenance })
end

---Records where the model came from. It forgets what it is no longer shown, so that gets a note.
---@param old Model
---@param origin Provenance of the new one
function former.add_origin(old, origin)
  origin.from = options.merge(old.provenance)
  origin.from.from = nil
  local has, files, lacking = {}, old.provenance.files or {}, 0
  for _, file in ipairs(origin.files) do
    has[file.name], has[file.sha256 or file.name] = true, true
  end
  for _, file in ipairs(files) do
    lacking = lacking + ((has[file.name] or has[file.sha256]) and 0 or 1)
  end
  if origin.files[1] and 2 * lacking > #files then
    local message = "note: the data lack %d of the %d files that the model was trained on, so it may "
      .. "forget those; give the old labels with the new"
    progress.note(message, lacking, #files)
  end
end

return former
