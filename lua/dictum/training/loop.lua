-- Runs a recipe from `init` to `finish`.
local cluster = require "dictum.io.cluster"
local coder = require "dictum.solvers.coder"
local coder_options = require "dictum.solvers.coder_options"
local native = require "dictum.native"
local objective = require "dictum.optim.objective"
local options = require "dictum.base.options"
local predictors = require "dictum.model.predictor"
local progress = require "dictum.base.progress"
local roles = require "dictum.training.roles"
local text = require "dictum.base.text"
local tree = require "dictum.base.tree"

---How far a recipe has come.
---@class Run
---@field state table
---@field history table[] the numbers that each step returned
---@field seconds? number that it has taken, if it has `minutes`
---@field stopped? string why it ended early

local loop = {}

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

---@param value any
---@return boolean
local function holds_numbers(value)
  for _, leaf in ipairs(tree.leaves(value)) do
    if type(leaf) ~= "number" then return false end
  end
  return true
end

---@param recipe Recipe
---@param data Batches
---@param run Run
---@return Run
local function advance(recipe, data, run)
  local iteration = #run.history + 1
  local state = options.merge(run.state, { iteration = iteration })
  local succeeded, changes = objective.until_divergence(recipe.step, state, data, data.settings)
  if succeeded then changes = table_from(changes or {}, recipe, "step") end
  if not succeeded or changes.objective ~= changes.objective then
    local cause = succeeded and "the objective is NaN" or changes
    return options.merge(
      run,
      { stopped = ("training stopped at iteration %d: %s"):format(iteration, cause) }
    )
  end
  local history = table.move(run.history, 1, iteration - 1, 1, {})
  history[iteration] = { iteration = iteration }
  for key, value in pairs(changes) do
    if type(value) == "number" or key == "terms" and holds_numbers(value) then
      history[iteration][key] = value
    end
  end
  return { state = options.merge(state, changes), history = history }
end

---Sets `iterations` to as many as fit into the time. The ranks follow the first one's clock.
---@param data Batches
---@param run Run
---@param seconds number
local function plan_rounds(data, run, seconds)
  local rounds =
    math.max(#run.history, math.floor(#run.history * seconds / math.max(run.seconds, 1e-3)))
  data.settings.iterations = math.floor(
    cluster.total((not data.sharded or cluster.rank() == 0) and rounds or 0, data.sharded)
  )
end

---@param recipe Recipe
---@param data Batches
---@param title string
---@param observe? fun(run: Run): boolean? called at the start and after each step; false stops
---@param run? Run one to go on with
---@param seconds? number for the whole run; `iterations` then follows the pace of the steps
---@return Run
function loop.run(recipe, data, title, observe, run, seconds)
  run = run
    or { state = table_from(recipe.init(data, data.settings), recipe, "init"), history = {} }
  local started = native.clock() - (run.seconds or 0)
  if seconds and run.seconds then plan_rounds(data, run, seconds) end
  local bar <close> = progress.start(title, data.settings.iterations - #run.history)
  while not (observe and observe(run) == false) and #run.history < data.settings.iterations do
    run = advance(recipe, data, run)
    if run.stopped then break end
    if seconds then
      run.seconds = native.clock() - started
      plan_rounds(data, run, seconds)
      progress.expect(bar, data.settings.iterations - #run.history + 1)
    end
    bar:advance()
  end
  return run
end

---The predictor's parameters, with the recipe's coder unless they name one.
---@param recipe Recipe
---@param data Batches
---@param run Run
---@return table
function loop.finish(recipe, data, run)
  local parameters = table_from(recipe.finish(run.state, data, data.settings), recipe, "finish")
  -- A bare word may be an option of the recipe's own that it passes on, so it yields to the shorthand.
  local own = parameters.coder
  local is_word = type(own) == "string" and own:find "^[%w_]*$"
  if own and not is_word and type(predictors.record(parameters.predictor)) == "string" then
    parameters = options.merge(
      parameters,
      { coder = text.within(recipe.name .. ": finish", coder.coder, own) }
    )
  end
  -- With a `scaling`, they are those of another recipe, which this one trained.
  if not coder_options.name_one(parameters) and not parameters.scaling then
    local chosen = roles.value(recipe, data.settings, "coder")
    parameters = options.merge(
      chosen and { coder = chosen } or options.pick(coder_options.shorthand, data.settings),
      parameters
    )
  end
  predictors
    .find(parameters.predictor)
    .check(parameters, data.targets and #data.present or #data.classes)
  return parameters
end

return loop
