-- Recipes as values, and their options for a task.
local catalogue = require "dictum.base.catalogue"
local coder = require "dictum.solvers.coder"
local native = require "dictum.native"
local options = require "dictum.base.options"
local roles = require "dictum.training.roles"
local task_options = require "dictum.training.task_options"
local text = require "dictum.base.text"
local tree = require "dictum.base.tree"

---@class Recipe
---@field options? table<string, any>
---@field init fun(data: Batches, options: table): table the first state
---@field step fun(state: table, data: Batches, options: table): table? what changes in the state
---@field finish fun(state: table, data: Batches, options: table): table a `predictor` and its arrays
---@field name? string
---@field base? string the recipe that it is a copy of
---@field sharded? boolean its steps sum over the ranks when `data.sharded` is set
---@field gaps? boolean it leaves out the NaNs of whole samples when `data.gaps` is set
---@field task? "segmentation"|"classification"|"regression"|"denoising" the only one that it serves
---@field regresses? boolean it serves regression too, where the sample has `targets`
---@field pixelwise? boolean it segments from `data:crops`, and not from a grid
---@field finer? string a pixelwise recipe that training may take in its place, or beside it
---@field fixed? string[] the options that cannot change `from` a model; by default `atoms`
---@field alternatives? table[] sets of options, of which short runs choose one
---@field trial? table<string, number> the greatest values of options in those runs
---@field classifying? table<string, any> other defaults, for whole samples

local loader = {}

---Whether a copy still has all that its original has.
---@param copy any
---@param original any
---@return boolean
local function is_same(copy, original)
  if type(copy) ~= "table" or type(original) ~= "table" then return copy == original end
  for key, value in pairs(original) do
    if key ~= "source" and not is_same(copy[key], value) then return false end
  end
  return true
end

---A copy of a recipe (a built-in name, a .lua file or a table), which you may change: its
---`options`, and its functions `init`, `step` and `finish`.
---@param source string|table
---@return Recipe
function loader.recipe(source)
  local recipe = catalogue.find("recipe", source, { "init", "step", "finish" })
  text.within(recipe.name, roles.check, recipe.options)
  for _, field in ipairs { "classifying", "alternatives", "trial", "fixed" } do
    recipe[field] = tree.copy(recipe[field])
  end
  -- Whoever has changed a copy of a built-in recipe means it to run.
  for _, name in ipairs(recipe.finer and catalogue.names "recipe" or {}) do
    if name == recipe.base and not is_same(recipe, catalogue.find("recipe", name, {})) then
      recipe.finer = nil
      recipe.options.model = recipe.options.model
        and options.merge(recipe.options.model, { type = "auto|grid" })
    end
  end
  if type(source) == "string" then recipe.base = recipe.name end
  return recipe --[[@as Recipe]]
end

---A recipe's options for one task, or for any that it serves.
---@param recipe Recipe
---@param task? string
---@return Declarations
function loader.declarations(recipe, task)
  task = recipe.pixelwise and "pixelwise" or task or recipe.task
  local of_task = task and task_options[task]
    or options.merge(task_options.classification, task_options.segmentation)
  return options.merge(task_options.training, of_task, recipe.options)
end

---Makes a value of the option that has the role of the coder. For whole samples, the task has a
---`coder` too, whose words "llc" and "lasso" say how a pyramid codes SIFT, and they keep that meaning.
---@param recipe Recipe
---@param task string
---@param settings table<string, any>
function loader.settle_coder(recipe, task, settings)
  local name = roles.holder(recipe, "coder")
  if (task == "classification" or task == "regression") and name == "coder" then
    settings.coder = settings.coder or task_options.classification.coder.default
    if settings.coder == "llc" or settings.coder == "lasso" then return end
  end
  if name and settings[name] then
    settings[name] = text.within(recipe.name .. ": " .. name, coder.coder, settings[name])
  end
end

---Every option of a recipe for a task.
---@param recipe Recipe
---@param task string
---@param given? table
---@return table<string, any>
function loader.settings(recipe, task, given)
  if task == "regression" and not (recipe.regresses or recipe.task == task) then
    text.fail(
      "%s needs classes, but this data has targets; task_driven predicts those",
      recipe.name
    )
  elseif task ~= "regression" and (recipe.task or task) ~= task then
    text.fail("%s is a recipe for %s, but this is data for %s", recipe.name, recipe.task, task)
  end
  local declarations = loader.declarations(recipe, task)
  for name in pairs(options.accept(recipe.name .. ": the options", "table", given or {})) do
    if not declarations[name] and loader.declarations(recipe)[name] then
      text.fail("%s: `%s` is not an option for %s", recipe.name, name, task)
    end
  end
  local settings = text.within(
    recipe.name,
    options.check,
    declarations,
    options.merge(task == "classification" and recipe.classifying or nil, given)
  )
  settings.seed = settings.seed or native.seed()
  loader.settle_coder(recipe, task, settings)
  return settings
end

return loader
