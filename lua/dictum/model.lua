-- A trained model: it predicts, scores itself on data, and saves.
local archive = require "dictum.archive"
local dataset = require "dictum.dataset"
local evaluate = require "dictum.evaluate"
local features = require "dictum.features"
local native = require "dictum.native"
local options = require "dictum.options"
local predictors = require "dictum.predictors"
local text = require "dictum.text"
local threshold = require "dictum.threshold"

---What a model file holds.
---@class ModelContent
---@field recipe string
---@field options table<string, any>
---@field coding Coding
---@field present integer[] the labels that had training pixels
---@field parameters table<string, any> what `finish` gave
---@field threshold? Threshold
---@field history table[]
---@field stopped? string

---@class Model
---@field recipe string the recipe's name
---@field options table<string, any> every option of its training
---@field classes string[] the name of each label
---@field history table[] what each iteration reported
---@field stopped? string why training ended early, if it did
---@field package content ModelContent
local Model = { __name = "Model" }
Model.__index = Model

local model = {}

---@param content ModelContent
---@return Model
function model.new(content)
  predictors.find(content.parameters.predictor).check(content.parameters, #content.present)
  local classes = content.coding.classes
  return setmetatable({
    recipe = content.recipe,
    options = options.merge(content.options),
    classes = table.move(classes, 1, #classes, 1, {}),
    history = content.history,
    stopped = content.stopped,
    content = content,
  }, Model)
end

---@param self Model
---@return Coding
function model.coding(self)
  return self.content.coding
end

---Opens a model file. It never runs code from the file.
---@param path string
---@return Model
function model.load_model(path)
  local content = archive.read(options.accept("load_model: the path", "string", path), "model")
  for _, field in ipairs { "options", "coding", "present", "parameters", "history" } do
    if type(content[field]) ~= "table" then
      text.fail("%s: the file is damaged: it has no %s", path, field)
    end
  end
  return text.within(path, model.new, content)
end

---@param self any
---@param method string
local function check_self(self, method)
  if getmetatable(self) ~= Model then text.fail("call it with a colon: model:%s(...)", method) end
end

---@param self Model
---@param image Picture|string
---@return Batch
local function batch_of(self, image)
  if type(image) == "string" then image = native.read_image(image) end
  local settings = self.content.options
  return features.extract(image, settings, settings.predict_step or settings.step)
end

---Labels an image, or the file at a path. Returns a label for each pixel (rows x columns), and the
---scores (classes x pixels, with pixels numbered down the columns).
---@param image Picture|string
---@return Matrix labels
---@return Matrix scores
function Model:predict(image)
  check_self(self, "predict")
  local content, batch = self.content, batch_of(self, image)
  local predictor, grid = predictors.find(content.parameters.predictor), batch.grid --[[@as Grid]]
  local scores = predictor.costs
      and threshold.scores(content.threshold, predictor.costs(content.parameters, batch), grid)
    or predictor.scores(content.parameters, batch)
  if #content.present < #self.classes then
    local least = scores:min()
    local all = native.full(#self.classes, scores:shape(2), least - math.abs(least) - 1)
    all:set(content.present, ":", scores)
    scores = all:astype(scores:dtype())
  end
  scores = native.interpolate(scores, grid)
  return scores:argmax(1):reshape(grid.image_rows, grid.image_cols), scores
end

---The sparse codes of an image's points, as a list with those under each dictionary; and the grid.
---@param image Picture|string
---@return Sparse[] codes
---@return Grid? grid
function Model:encode(image)
  check_self(self, "encode")
  local parameters, batch = self.content.parameters, batch_of(self, image)
  return predictors.find(parameters.predictor).encode(parameters, batch.signals), batch.grid
end

---The list of its dictionaries: one for each class that had training pixels.
---@return Dictionary[]
function Model:dictionaries()
  check_self(self, "dictionaries")
  local parameters = self.content.parameters
  return { table.unpack(predictors.find(parameters.predictor).dictionaries(parameters)) }
end

---Scores the model on a Dataset or a folder, whose masks it reads as it read those of its training.
---Returns what `dictum.score` does, with `eer` for two classes.
---@param data Dataset|string
---@return Scores
function Model:evaluate(data)
  check_self(self, "evaluate")
  return evaluate.segmentation(self, dataset.resolve(data, self.content.coding))
end

---Writes the model as one .npz. If that fails, an earlier file of the name is left whole.
---@param path string
function Model:save(path)
  check_self(self, "save")
  archive.write(options.accept("save: the path", "string", path), "model", self.content)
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
