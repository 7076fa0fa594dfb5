-- `dictum.train`: the loop that every recipe shares.
local batches = require "dictum.batches"
local catalogue = require "dictum.catalogue"
local coder = require "dictum.coder"
local dataset = require "dictum.dataset"
local features = require "dictum.features"
local images = require "dictum.dataset.images"
local model = require "dictum.model"
local native = require "dictum.native"
local objective = require "dictum.objective"
local options = require "dictum.options"
local predictors = require "dictum.predictors"
local progress = require "dictum.progress"
local text = require "dictum.text"
local threshold = require "dictum.threshold"
local upsampling = require "dictum.upsampling"

---@class Recipe
---@field options? table<string, any>
---@field init fun(data: Batches, options: table): table the first state
---@field step fun(state: table, data: Batches, options: table): table? what changes in the state
---@field finish fun(state: table, data: Batches, options: table): table a `predictor` and its arrays
---@field name? string

local train = {}

---What every recipe takes, unless it declares the option itself.
---@type Declarations
train.options = options.merge(features.options, {
  iterations = { default = 20, type = "natural", help = "calls of the recipe's `step`" },
  step = {
    type = "count",
    help = "pixels between training points; by default 12, less for little data",
  },
  predict_step = { default = 4, type = "count", help = "pixels between points when predicting" },
  samples = { default = 40000, type = "count", help = "the most signals in the balanced sample" },
  smooth = {
    type = "nonnegative",
    help = "the Gaussian's sigma in pixels, or 0; by default cross-validated",
  },
  threshold = {
    default = "cv",
    type = "cv|image|none",
    help = "one for all images, one from each image's costs, or none",
  },
  folds = {
    default = 3,
    type = "count",
    help = "for choosing `threshold` and `smooth`; 1 uses the training images",
  },
  seed = { type = "integer", help = "by default `dictum.seed()`" },
  val = { type = "any", help = "a Dataset or folder that takes the place of the folds" },
  callback = { type = "function", help = "called with the state after each iteration; false stops" },
})

---@param source any
---@return Recipe
function train.recipe(source)
  local recipe = catalogue.find("recipe", source, { "init", "step", "finish" })
  recipe.options = options.merge(train.options, recipe.options)
  return recipe --[[@as Recipe]]
end

---@param data Dataset
local function check_classes(data)
  local counts, present, absent = images.counts(data), {}, {}
  for label, name in ipairs(data.classes) do
    table.insert(counts[label] > 0 and present or absent, '"' .. name .. '"')
  end
  if #present == 0 then text.fail("%s: every pixel of the masks is void", data.source) end
  if #present == 1 then
    local missing = absent[1] and (", and %s has no pixels"):format(absent[1]) or ""
    text.fail(
      "%s: the masks hold only one class, %s%s; training needs two",
      data.source,
      present[1],
      missing
    )
  end
  if absent[1] then
    progress.note(
      "note: no training pixels for %s, which will never be predicted",
      table.concat(absent, ", ")
    )
  end
end

---The step that gives an image the recipe's `points`. Otherwise the thesis's 12 pixels, or closer if
---the labelled pixels would give too few signals.
---@param data Dataset
---@param settings table<string, any>
---@return integer
local function default_step(data, settings)
  local counts = images.counts(data)
  local labelled = native.sum { table.unpack(counts) }
  local step = settings.points and math.sqrt((labelled + counts[0]) / #data / settings.points) or math.sqrt(labelled / settings.samples)
  return math.max(4, math.min(12, math.floor(step)))
end

---@param result any
---@param recipe Recipe
---@param stage string
---@return table
local function table_from(result, recipe, stage)
  if type(result) ~= "table" then
    text.fail("`%s` of %s must return a table, not %s", stage, recipe.name, text.describe(result))
  end
  return result
end

---Runs one step on the state. Returns its numbers, or else why training cannot go on.
---@param recipe Recipe
---@param state table
---@param data Batches
---@param settings table<string, any>
---@return table|string
local function advance(recipe, state, data, settings)
  local succeeded, changes = objective.until_divergence(recipe.step, state, data, settings)
  if not succeeded then return changes end
  local record = { iteration = state.iteration }
  changes = table_from(changes or {}, recipe, "step")
  if changes.objective ~= changes.objective then return "the objective is NaN" end
  for key, value in pairs(changes) do
    state[key] = value
    if type(value) == "number" then record[key] = value end
  end
  return record
end

---Runs a recipe from `init` to `finish`.
---@param recipe Recipe
---@param data Batches
---@param settings table<string, any>
---@param title string
---@param callback? fun(state: table): boolean?
---@return table parameters
---@return table[] history the numbers that each step returned
---@return string? stopped why it ended early
local function run(recipe, data, settings, title, callback)
  local state, history = table_from(recipe.init(data, settings), recipe, "init"), {}
  local stopped = nil
  local bar <close> = progress.start(title, settings.iterations)
  for iteration = 1, settings.iterations do
    state.iteration = iteration
    local outcome = advance(recipe, state, data, settings)
    if type(outcome) == "string" then
      stopped = ("training stopped at iteration %d: %s"):format(iteration, outcome)
      break
    end
    history[iteration] = outcome
    bar:advance()
    if callback and callback(state) == false then break end
  end
  local parameters = table_from(recipe.finish(state, data, settings), recipe, "finish")
  if not parameters.sparsity and not parameters.lambda then
    parameters = options.merge(options.pick(coder.options, settings), parameters)
  end
  predictors.find(parameters.predictor).check(parameters, #data.classes)
  return parameters, history, stopped
end

---@param held HeldOut[] receives the costs of each image
---@param parameters table
---@param data Batches
local function add_costs(held, parameters, data)
  local predictor = predictors.find(parameters.predictor)
  local bar <close> = progress.start("held-out costs", #data)
  for position = 1, #data do
    local batch = data:batch(position)
    held[#held + 1] =
      { costs = predictor.costs(parameters, batch), labels = batch.labels, grid = batch.grid }
    bar:advance()
  end
end

---The costs of each training image under dictionaries that did not learn from it. A fold that holds
---all of some class is passed over.
---@param recipe Recipe
---@param data Batches
---@param settings table<string, any>
---@param iterations integer as many as the model itself had
---@return HeldOut[]
local function cross_validate(recipe, data, settings, iterations)
  local held, folds = {}, math.min(settings.folds, #data)
  for fold = 1, folds > 1 and folds or 0 do
    local inside, outside = {}, {}
    for position = 1, #data do
      table.insert(position % folds == fold % folds and outside or inside, position)
    end
    local part = batches.part(data, inside)
    if batches.has_every_class(part) then
      local parameters = run(
        recipe,
        part,
        settings,
        ("fold %d of %d"):format(fold, folds),
        function(state)
          return state.iteration < iterations
        end
      )
      add_costs(held, parameters, batches.part(data, outside))
    end
  end
  return held
end

---@param held HeldOut[]
---@return boolean
local function shows_two_classes(held)
  local labels = { native.zeros(1, 1, { dtype = "i32" }) }
  for index, image in ipairs(held) do
    labels[index + 1] = image.labels
  end
  return #native.hcat(labels):unique() > 2
end

---Trains a recipe (a built-in name, a .lua file or a table) on a Dataset or a folder.
---@param source string|Recipe
---@param data Dataset|string
---@param given? table the recipe's options
---@return Model
function train.train(source, data, given)
  local recipe = train.recipe(source)
  local settings = text.within(recipe.name, options.check, recipe.options, given)
  data = dataset.resolve(data)
  local validation, callback =
    settings.val and dataset.resolve(settings.val, data.coding), settings.callback
  settings.val, settings.callback = nil, nil
  check_classes(data)
  settings.seed = settings.seed or native.seed()
  settings.step = settings.step or default_step(data, settings)

  local training = batches.new(data, settings)
  local parameters, history, stopped = run(recipe, training, settings, recipe.name, callback)
  if stopped then progress.note("warning: %s; the model is the last good one", stopped) end
  local chosen = nil
  if predictors.find(parameters.predictor).costs then
    local held = {}
    if validation then
      add_costs(held, parameters, batches.new(validation, settings, training))
    elseif settings.threshold ~= "none" or not settings.smooth then
      held = cross_validate(recipe, training, settings, #history)
    end
    if not shows_two_classes(held) then add_costs(held, parameters, training) end
    chosen = threshold.choose(held, settings.threshold, settings.smooth)
    settings.smooth = chosen.smooth
  elseif recipe.options.contrast and not settings.contrast then
    settings.contrast = upsampling.choose(function(batch)
      return predictors.find(parameters.predictor).scores(parameters, batch)
    end, validation and batches.new(validation, settings, training) or training)
  end
  return model.new({
    recipe = recipe.name,
    options = options.recorded(settings),
    coding = data.coding,
    present = training.present,
    parameters = parameters,
    threshold = chosen,
    history = history,
    stopped = stopped,
  }, training.extractor)
end

return train
