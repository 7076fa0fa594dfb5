-- A trained model: it predicts, scores itself on data, and saves.
local archive = require "dictum.archive"
local catalogue = require "dictum.catalogue"
local dataset = require "dictum.dataset"
local evaluate = require "dictum.evaluate"
local features = require "dictum.features"
local inference = require "dictum.inference"
local native = require "dictum.native"
local options = require "dictum.options"
local predictors = require "dictum.predictors"
local text = require "dictum.text"

---What a model file holds.
---@class ModelContent
---@field recipe string
---@field options table<string, any>
---@field coding Coding
---@field present integer[] the labels that had training pixels
---@field parameters table<string, any> what `finish` gave
---@field features table what the extractor recorded
---@field threshold? Threshold
---@field history table[]
---@field stopped? string

---@class Model
---@field recipe string the recipe's name
---@field options table<string, any> every option of its training
---@field classes string[] the name of each label
---@field history table[] what each iteration reported
---@field stopped? string why training ended early, if it did
local Model = { __name = "Model" }
Model.__index = Model

local model = {}

---@type Declarations
model.options = {
  with = { type = "any", help = "the .lua file, table or function of a feature or predictor of your own; or a list of them" },
}

---Users see a model's fields, so its workings are kept apart.
---@type table<Model, Engine>
local engines = setmetatable({}, { __mode = "k" })

---@param content ModelContent
---@param extractor Extractor
---@return Model
function model.new(content, extractor)
  local predictor = predictors.find(content.parameters.predictor)
  predictor.check(content.parameters, #content.present)
  if type(content.parameters.predictor) == "table" then content.parameters.predictor = { name = predictor.name } end
  content.features = extractor.record
  local classes = content.coding.classes
  local self = setmetatable({
    recipe = content.recipe,
    options = options.merge(content.options),
    classes = table.move(classes, 1, #classes, 1, {}),
    history = content.history,
    stopped = content.stopped,
  }, Model)
  engines[self] = { content = content, extractor = extractor, predictor = predictor }
  return self
end

---@param self any
---@param method? string
---@return Engine
function model.engine(self, method)
  if not engines[self] then text.fail("call it with a colon: model:%s(...)", method) end
  return engines[self]
end

---@param self Model
---@return Coding
function model.coding(self)
  return engines[self].content.coding
end

---@param content ModelContent
---@param supplied table[]
---@return Model
local function restore(content, supplied)
  for _, field in ipairs { "options", "coding", "present", "parameters", "features", "history" } do
    if type(content[field]) ~= "table" then text.fail("the file is damaged: it has no %s", field) end
  end
  local own = content.parameters.predictor
  if type(own) == "table" then content.parameters.predictor = catalogue.supplied("predictor", own, supplied, "costs", "scores") end
  return model.new(content, features.restore(content.features, supplied))
end

---Opens a model file. It never runs code from the file.
---@param path string
---@param given? table
---@return Model
function model.load_model(path, given)
  local settings = text.within("load_model", options.check, model.options, given)
  local content = archive.read(options.accept("load_model: the path", "string", path), "model")
  return text.within(path, restore, content, catalogue.gather(settings.with))
end

---@param image Picture|string
---@return Image
local function image_of(image)
  if type(image) == "string" then return native.read_image(image) end
  return native.type(image) == "Image" and image --[[@as Image]] or native.image(image)
end

---Labels an image, or the file at a path. Returns a label for each pixel (rows x columns), and the
---scores (classes x pixels, with pixels numbered down the columns).
---@param image Picture|string
---@return Matrix labels
---@return Matrix? scores
function Model:predict(image)
  return inference.run(model.engine(self, "predict"), image_of(image), "scores")
end

---The probability of each class, in the form of the scores of `predict`.
---@param image Picture|string
---@return Matrix?
function Model:probabilities(image)
  return (select(2, inference.run(model.engine(self, "probabilities"), image_of(image), "probabilities")))
end

---The sparse codes of an image's points, as a list with those under each dictionary; and the grid.
---@param image Picture|string
---@return Sparse[] codes
---@return Grid? grid
function Model:encode(image)
  local engine = model.engine(self, "encode")
  local scene = features.scene(engine.extractor, image_of(image))
  local batch = features.extract(engine.extractor, scene, native.grid(scene.image, { step = inference.step(engine) }))
  return engine.predictor.encode(engine.content.parameters, batch.signals), batch.grid
end

---The list of its dictionaries: one for each class that had training pixels.
---@return Dictionary[]
function Model:dictionaries()
  local engine = model.engine(self, "dictionaries")
  return { table.unpack(engine.predictor.dictionaries(engine.content.parameters)) }
end

---Scores the model on a Dataset or a folder, whose masks it reads as it read those of its training.
---Returns what `dictum.score` does, with `eer` for two classes.
---@param data Dataset|string
---@return Scores
function Model:evaluate(data)
  local engine = model.engine(self, "evaluate")
  return (evaluate.segmentation(engine, dataset.resolve(data, engine.content.coding)))
end

---Writes the model as one .npz. If that fails, an earlier file of the name is left whole.
---@param path string
function Model:save(path)
  local content = model.engine(self, "save").content
  archive.write(options.accept("save: the path", "string", path), "model", content)
end

---@return string
function Model:__tostring()
  local shapes, settings = {}, {}
  for index, D in ipairs(self:dictionaries()) do
    shapes[index] = ("%dx%d"):format(D:shape())
  end
  for index, name in ipairs(text.sorted_keys(self.options)) do
    local value = self.options[name]
    settings[index] = name
      .. "="
      .. (type(value) == "table" and "{...}" or tostring(value):match "[^\n]*")
  end
  return text.columns {
    { "Model", self.recipe },
    { "classes", table.concat(self.classes, ", ") },
    { "dictionaries", table.concat(shapes, ", ") },
    { "options", table.concat(settings, " ") },
  }
end

return model
