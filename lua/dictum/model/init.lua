-- A trained model: it predicts, scores itself on data, and saves.
local archive = require "dictum.io.archive"
local calibration = require "dictum.model.calibration"
local catalogue = require "dictum.base.catalogue"
local clips = require "dictum.dataset.clips"
local coder = require "dictum.solvers.coder"
local coding = require "dictum.dataset.label_coding"
local counting = require "dictum.model.counting"
local damage = require "dictum.model.damage"
local dataset = require "dictum.dataset"
local denoising = require "dictum.model.denoising"
local descriptors = require "dictum.extract.descriptors"
local evaluate = require "dictum.model.evaluate"
local features = require "dictum.extract.grid_features"
local formats = require "dictum.model.formats"
local inference = require "dictum.model.inference"
local missing = require "dictum.solvers.missing"
local native = require "dictum.native"
local novelty = require "dictum.model.novelty"
local objects = require "dictum.model.objects"
local options = require "dictum.base.options"
local picture_arrays = require "dictum.dataset.picture_arrays"
local pixel_size = require "dictum.dataset.pixel_size"
local pixelwise = require "dictum.model.pixelwise"
local predictors = require "dictum.model.predictor"
local regression = require "dictum.model.regression"
local stacks = require "dictum.dataset.stacks"
local text = require "dictum.base.text"
local tree = require "dictum.base.tree"

---What a model file holds.
---@class ModelContent
---@field task "segmentation"|"classification"|"regression"|"denoising"
---@field recipe string
---@field options table<string, any>
---@field coding Coding
---@field present integer[] the labels that had training pixels
---@field parameters table<string, any> what `finish` gave
---@field features table what the extractor recorded
---@field coder? CoderRecord in a file, in place of `parameters.coder`
---@field prediction Prediction for segmentation
---@field provenance Provenance
---@field fine? Pixelwise beside a grid model
---@field calibration? Calibration
---@field objects? Parting if it learnt from instances
---@field familiar? Familiar
---@field labelled? integer the pixels that it learnt from
---@field picked? string
---@field reason? string
---@field threshold? Threshold
---@field clips? boolean it was trained on them
---@field history table[]
---@field stopped? string

---@class Model
---@field recipe string the recipe's name
---@field options table<string, any> every option of its training
---@field classes string[] the name of each label
---@field history table[] what each iteration reported
---@field stopped? string why training ended early, if it did
---@field picked? string what `classify` or `segment` chose
---@field reason? string why `segment` did
---@field coder? Coder the one with which it predicts
---@field provenance Provenance
---@field task "segmentation"|"classification"|"regression"|"denoising"
local Model = { __name = "Model" }
Model.__index = Model

local model = {}

local TASKS = { segmentation = true, classification = true, regression = true, denoising = true }
local WHOLE = { classification = true, regression = true }

---@type Declarations
model.options = {
  with = {
    type = "any",
    help = "the .lua file, table or function of a feature, coder or predictor of your own; or a list of them",
  },
}

---Users see a model's fields, so its workings are kept apart.
---@type table<Model, Engine>
local engines = setmetatable({}, { __mode = "k" })

---The file of each loaded model that runs no code of a user's.
---@type table<Model, string>
local loaded_from = setmetatable({}, { __mode = "k" })

---@param parameters table
---@return Coder?
local function coder_of(parameters)
  return native.type(parameters.coder) == "Coder" and coder.coder(parameters.coder) or nil
end

---@param content ModelContent
---@param extractor Extractor|Descriptor
---@return Model
function model.new(content, extractor)
  local predictor = predictors.find(content.parameters.predictor)
  predictor.check(content.parameters, #content.present)
  content.parameters.predictor = predictors.record(content.parameters.predictor)
  content.features = extractor.record
  local classes = content.coding.classes
  local self = setmetatable({
    recipe = content.recipe,
    options = options.merge(content.options),
    classes = table.move(classes, 1, #classes, 1, {}),
    history = content.history,
    stopped = content.stopped,
    picked = content.picked or content.parameters.picked,
    reason = content.reason,
    task = content.task,
    coder = coder_of(content.parameters),
    provenance = tree.copy(content.provenance),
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

---The atoms of each level of a dense model, as pictures.
---@param self Model
---@return Array[]?
function model.atoms(self)
  local engine = engines[self]
  return engine.predictor.atoms and engine.predictor.atoms(engine.content.parameters)
end

---Calls `body`, and names the model's file if damage to that is why it fails.
---@param self Model
---@param body function
---@param ... any
---@return any ...
function model.use(self, body, ...)
  return damage.blame(engines[self], loaded_from[self], body, ...)
end

---What a file keeps of a model.
---@param self Model
---@return ModelContent
function model.saved(self)
  local content = model.engine(self, "save").content
  local own = coder_of(content.parameters)
  if not own then return content end
  content = options.merge(
    content,
    { coder = coder.record(own), parameters = options.merge(content.parameters) }
  )
  content.parameters.coder = nil
  return content
end

---@param content ModelContent
---@param supplied table[]
---@return Model
function model.restore(content, supplied)
  for _, field in ipairs {
    "options",
    "coding",
    "present",
    "parameters",
    "features",
    "history",
    "provenance",
    content.task == "segmentation" and "prediction" or nil,
  } do
    if type(content[field]) ~= "table" then
      text.fail("the file is damaged: it has no %s", field)
    end
  end
  if type(content.recipe) ~= "string" or not TASKS[content.task] then
    text.fail "the file is damaged: it has no recipe or task"
  end
  local own = content.parameters.predictor
  if type(own) == "table" then
    content.parameters.predictor =
      catalogue.supplied("predictor", own, supplied, "costs", "scores", "pixels", "denoise")
  end
  -- Bare functions go to the features first, in their order.
  local extractor = content.features.name == "pixels"
      and not WHOLE[content.task]
      and { record = content.features }
    or (WHOLE[content.task] and descriptors or features).restore(content.features, supplied)
  if content.coder then
    content.parameters.coder, content.coder = coder.restore(content.coder, supplied), nil
  end
  return text.within("the file is damaged", function()
    local restored = model.new(content, extractor)
    damage.check(engines[restored])
    return restored
  end)
end

---Opens a model file. It never runs code from the file.
---@param path string
---@param given? table
---@return Model
function model.load_model(path, given)
  local settings = text.within("load_model", options.check, model.options, given)
  local content = formats.read(options.accept("load_model: the path", "string", path), "model")
  local loaded = archive.interpret(path, model.restore, content, catalogue.gather(settings.with))
  loaded_from[loaded] = not settings.with and path or nil
  return loaded
end

---@param image Picture|string
---@return Image
local function image_of(image)
  if type(image) == "string" then return native.read_image(image) end
  return native.type(image) == "Image" and image --[[@as Image]] or native.image(image)
end

---@type Declarations
local sample_options = { mask = { type = "mask" } }

---@param engine Engine
---@param x any
---@param given? table
---@return Matrix
local function signals_of(engine, x, given)
  local kind, extractor = native.type(x), engine.extractor
  local mask = type(given) == "table"
    and text.within("predict", options.check, sample_options, given).mask
  ---@type table|false|nil
  local raw = kind == "Dataset" and WHOLE[x.task] and x
    or kind == "string" and dataset.read_samples(x, {}, engine.content.coding, false)
  if raw == x and not mask then return descriptors.signals(extractor, x) end
  if kind == "Array" then
    local layout = picture_arrays.layout(x, {
      usual = "rows",
      trained = engine.content.coding --[[@as table]],
    })
    raw = { pictures = picture_arrays.images(x, layout) }
  elseif
    not raw and (extractor.record.name ~= "numbers" or kind == "string" or kind == "Image")
  then
    raw = { pictures = kind == "table" and x[1] and x or { image_of(x) } }
  elseif not raw then
    local is_list = kind == "table" and type(x[1]) == "number"
    local X = missing.mark(x, mask, "the samples")
    return descriptors.extract(extractor, { matrix = is_list and X:t() or X })
  end
  return descriptors.extract(extractor, {
    matrix = raw.matrix and (mask and missing.mark(raw.matrix, mask, "the samples") or raw.matrix),
    pictures = raw.pictures,
    every_band = raw.every_band,
    mask = mask ~= true and mask,
  })
end

---The two results of `body` for an image; or for a list of frames, two lists of them.
---@param x any
---@param body fun(frame: Frame): any, any
---@return any
---@return any
local function each_frame(x, body)
  if native.type(x) ~= "table" or type(x[1]) ~= "userdata" and type(x[1]) ~= "string" then
    return body { image = image_of(x) }
  end
  local clip, firsts, seconds = clips.of_pictures("the frames", x), {}, {}
  for position, picture in ipairs(x) do
    firsts[position], seconds[position] =
      body { image = image_of(picture), clip = clip, position = position }
  end
  return firsts, seconds
end

---@type Declarations
local segment_options = { stack = dataset.options.stack, threshold = inference.threshold_option }

---@type Declarations
model.objects_options = options.merge(segment_options, objects.options, {
  spacing = {
    type = "matrix",
    help = "a pixel's size along each axis; by default what its file says, or 1",
  },
})
model.evaluate_options = evaluate.options

---The stack that `x` is, if it is one.
---@param engine Engine
---@param x any
---@param settings table<string, any>
---@return Stack?
local function stack_of(engine, x, settings)
  if type(x) == "string" then return stacks.for_model(x, settings, engine.content) end
  if not (settings.stack or engine.content.coding.stacks and native.type(x) == "Array") then
    return nil
  end
  return type(x) == "table" and stacks.of_pictures("the stack", x)
    or stacks.of_array("the stack", native.array(x))
end

---@param engine Engine
---@param x any
---@param given? table
---@param wanted "scores"|"probabilities"
---@return any labels
---@return any scores
local function segment(engine, x, given, wanted)
  local settings = text.within("predict", options.check, segment_options, given)
  local stack = stack_of(engine, x, settings)
  engine = inference.with_threshold(engine, settings.threshold)
  if not stack then
    return each_frame(x, function(frame)
      return inference.run(engine, frame, wanted)
    end)
  end
  local labels, scores = {}, {}
  for slice = 1, stack.slices do
    labels[slice], scores[slice] = inference.run(engine, stacks.frame(stack, slice), wanted)
  end
  return objects.volume(labels):reshape { stack.slices, labels[1]:shape() }, scores
end

---To segment, it takes an image or its path, and returns a label for each pixel (rows x columns)
---and the scores (classes x pixels, numbered down the columns); a list of frames gives two lists.
---A stack gives labels of slices x rows x columns, and a list of scores; `{stack = true}` says that a
---file, an Array or a list is one. With two classes, `{threshold = p}` takes the object where it is likelier than p.
---To classify, it takes samples as columns, an Image, a list or an Array of images, a path or a
---Dataset, and returns a row of labels and their scores; `{mask = M}` leaves out the entries or pixels
---where M is 0. For regression it takes the same, and returns a row for each target. To denoise, it is
---`dictum.denoise`, with that one's `sigma`, `poisson` and `gain`.
---@param x any
---@param given? table
---@return Matrix labels
---@return Matrix? scores
function Model:predict(x, given)
  local engine = model.engine(self, "predict")
  if self.task == "denoising" then return model.use(self, denoising.predict, engine, x, given) end
  if self.task == "segmentation" then
    return model.use(self, segment, engine, x, given, "scores")
  end
  if self.task == "regression" then
    return model.use(self, function()
      return regression.predict(engine, signals_of(engine, x, given))
    end)
  end
  local scores = model.use(self, function()
    return inference.of_samples(engine, signals_of(engine, x, given))
  end)
  return scores:argmax(1), scores
end

---The probability of each class at each pixel, in the form of the scores of `predict`.
---@param image Picture|string
---@param given? table
---@return Matrix?
function Model:probabilities(image, given)
  local engine = model.engine(self, "probabilities")
  if self.task ~= "segmentation" then
    text.fail "only a model that segments has probabilities; `predict` gives scores"
  end
  return (select(2, model.use(self, segment, engine, image, given, "probabilities")))
end

---@param engine Engine
---@param x any
---@param settings table<string, any>
---@return any ids
---@return any measures
local function count_objects(engine, x, settings)
  local stack, ids, found = stack_of(engine, x, settings), {}, {}
  local counter =
    counting.new(engine.content, settings, stack, type(x) == "string" and pixel_size.of(x) or nil)
  engine = inference.with_threshold(engine, settings.threshold)
  for slice = 1, stack and stack.slices or 1 do
    local frame = stack and stacks.frame(stack, slice) or { image = image_of(x) }
    local labels, _, contacts = inference.run(engine, frame, nil, true)
    local own = counter:add(labels, contacts)
    ids[#ids + 1], found[#found + 1] = own and own.ids, own and counting.measure(own, frame)
  end
  if ids[2] then return ids, found end
  return ids[1], found[1]
end

---The objects in an image or a stack: their ids, and what `measure_objects` gives, with each one's `label`.
---Its `mean` is in the units of the image's file. A stack with several times gives two lists.
---@param x any
---@param given? table
---@return Matrix ids
---@return Measures measures
function Model:objects(x, given)
  local engine = model.engine(self, "objects")
  if self.task ~= "segmentation" then text.fail "only a model that segments finds objects" end
  return model.use(
    self,
    count_objects,
    engine,
    x,
    text.within("objects", options.check, model.objects_options, given)
  )
end

---How unlike the training pictures an image is, by how well dictionaries of their patches reconstruct it.
---Above 1 it is unlike any of them, and the second result says in what way.
---@param image Picture|string
---@return number
---@return string?
function Model:novelty(image)
  local content = model.engine(self, "novelty").content
  if not content.familiar then
    text.fail "novelty needs a model that segments, from dictum 0.2.0 or later"
  end
  return model.use(self, novelty.of, content, image_of(image))
end

---The codes of what `predict` takes, as a list with those under each dictionary; and when
---segmenting, their grid. A dense model gives an Image of code maps for each level.
---@param x any
---@param given? table
---@return Sparse[] codes
---@return Grid? grid
function Model:encode(x, given)
  local engine = model.engine(self, "encode")
  local parameters = engine.content.parameters
  if self.task == "denoising" then text.fail "a model for denoising gives no codes" end
  if WHOLE[self.task] then
    return engine.predictor.encode(
      predictors.prepare(parameters, signals_of(engine, x, given), engine.predictor)
    )
  end
  return each_frame(x, function(frame)
    if engine.predictor.pixels then
      return pixelwise.encode(engine.content --[[@as Pixelwise]], frame)
    end
    local scene = features.whole_scene(engine.extractor, frame)
    local batch = features.extract(
      engine.extractor,
      scene,
      native.grid(scene.image, { step = engine.content.prediction.step })
    )
    return engine.predictor.encode(parameters, batch.signals), batch.grid
  end)
end

---The list of its dictionaries: one for each class that it was trained on, or one for all, or one for
---each level of a dense model.
---@return Dictionary[]
function Model:dictionaries()
  local engine = model.engine(self, "dictionaries")
  return { table.unpack(engine.predictor.dictionaries(engine.content.parameters)) }
end

---Scores the model on a Dataset or a path, which it reads as it read its training data.
---Returns what `dictum.score` does, with `eer` for two classes. To segment, it adds Dice, `boundary_f`,
---the `calibration_error`, and perhaps `objects` as `match_objects` counts them. Regression gives
---`rmse`, `mae` and `r2`. A model for denoising takes clean
---pictures, adds noise of its `sigma`, and returns the mean `psnr` and `noisy_psnr`.
---@param data Dataset|string
---@param given? table
---@return Scores
function Model:evaluate(data, given)
  local engine = model.engine(self, "evaluate")
  if self.task == "denoising" then return (model.use(self, denoising.evaluate, engine, data)) end
  local settings = text.within("evaluate", options.check, evaluate.options, given)
  if self.task ~= "segmentation" and (settings.threshold or settings.objects) then
    text.fail "evaluate: `threshold` and `objects` are for a model that segments"
  end
  engine = inference.with_threshold(engine, settings.threshold)
  return (
    model.use(self, evaluate.run, engine, dataset.resolve(data, engine.content.coding), settings)
  )
end

---Writes the model as one .npz. If that fails, an earlier file of the name is left whole.
---@param path string
function Model:save(path)
  local content = model.saved(self)
  formats.write(options.accept("save: the path", "string", path), "model", content)
end

---Whether the features that inherit an option of the recipe all have another value of their own.
---@param parts FeatureRecord[]
---@param name string
---@param value any
---@return boolean
local function is_overridden(parts, name, value)
  local overridden = false
  for _, part in ipairs(features.options[name] and parts or {}) do
    local own = (part.settings or {})[name]
    if own == value then return false end
    overridden = overridden or own ~= nil
  end
  return overridden
end

---@return string
function Model:__tostring()
  local shapes, settings = {}, {}
  for index, D in ipairs(self:dictionaries()) do
    shapes[index] = ("%dx%d"):format(D:shape())
  end
  for _, name in ipairs(text.sorted_keys(self.options)) do
    local value = self.options[name]
    if not is_overridden(model.engine(self).extractor.record.parts or {}, name, value) then
      local spelt = type(value) == "table" and "{...}" or tostring(value):match "[^\n]*"
      settings[#settings + 1] = name .. "=" .. spelt
    end
  end
  local files = self.provenance.files or {}
  local rows = {
    { "Model", self.recipe .. (self.picked and ", which picked " .. self.picked or "") },
    { "task", self.task },
    { "classes", table.concat(self.classes, ", ") },
    { "dictionaries", table.concat(shapes, ", ") },
    { "options", table.concat(settings, " ") },
    {
      "trained by",
      ("dictum %s%s"):format(
        self.provenance.version,
        files[1] and ", on " .. text.count(#files, "file") or ""
      ),
    },
  }
  if self.task == "segmentation" then
    local rule, values = model.coding(self), {}
    for label, value in ipairs(rule.values) do
      values[label] = coding.spell(rule.space, value)
    end
    table.insert(
      rows,
      4,
      { "in masks", table.concat(values, rule.space == "colours" and "; " or ", ") }
    )
  end
  rows[#rows + 1] = self.reason and { "picked since", self.reason }
  local content = model.engine(self).content
  local threshold = calibration.threshold(content)
  rows[#rows + 1] = content.calibration
    and {
      "probabilities",
      "calibrated" .. (threshold and ("; the threshold is %.3f"):format(threshold) or ""),
    }
  rows[#rows + 1] = content.objects
    and {
      "objects",
      ("neck=%g least_size=%d"):format(content.objects.neck, content.objects.least_size),
    }
  if self.coder then
    table.insert(rows, self.task == "segmentation" and 6 or 5, { "coder", tostring(self.coder) })
  end
  if not self.classes[1] then table.remove(rows, 3) end
  return text.columns(rows)
end

return model
