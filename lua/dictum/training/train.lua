-- `dictum.train`: what every recipe shares.
local checkpoint = require "dictum.training.checkpoint"
local choice = require "dictum.training.choice"
local classification = require "dictum.training.classification"
local clean = require "dictum.dataset.clean"
local cluster = require "dictum.io.cluster"
local coder_options = require "dictum.solvers.coder_options"
local dataset = require "dictum.dataset"
local denoising = require "dictum.training.denoising"
local former = require "dictum.training.former"
local held_out = require "dictum.training.held_out"
local loader = require "dictum.training.recipe_loader"
local loop = require "dictum.training.loop"
local model = require "dictum.model"
local native = require "dictum.native"
local options = require "dictum.base.options"
local pixelwise = require "dictum.training.pixelwise"
local progress = require "dictum.base.progress"
local provenance = require "dictum.training.provenance"
local regression = require "dictum.training.regression"
local roles = require "dictum.training.roles"
local segmentation = require "dictum.training.segmentation"
local task_options = require "dictum.training.task_options"
local text = require "dictum.base.text"

local train = { options = task_options.training }

local tasks = {
  segmentation = segmentation,
  classification = classification,
  denoising = denoising,
  regression = regression,
}

---Options of how training runs, which the recipe does not see and the model does not keep.
local RUN_OPTIONS = { "val", "callback", "checkpoint", "resume", "sharded", "memory", "cache" }

---@param data Dataset
local function check_classes(data)
  local counts, present, absent = tasks[data.task].counts(data), {}, {}
  for label, name in ipairs(data.classes) do
    table.insert(counts[label] > 0 and present or absent, '"' .. name .. '"')
  end
  local holder, unit = "the masks", "pixels"
  if data.task == "classification" then
    holder, unit = "the labels", "samples"
  end
  if #present == 0 then text.fail("%s: every pixel of the masks is void", data.source) end
  if #present == 1 then
    local missing = absent[1] and (", and %s has no %s"):format(absent[1], unit) or ""
    text.fail(
      "%s: %s hold only one class, %s%s; training needs two",
      data.source,
      holder,
      present[1],
      missing
    )
  end
  if absent[1] then
    progress.note(
      "note: no training %s for %s, which will never be predicted",
      unit,
      table.concat(absent, ", ")
    )
  end
end

---What tells one run from another.
---@param recipe Recipe
---@param settings table<string, any>
---@param data Dataset
---@param sharded? boolean
---@return table<string, any>
local function facts_of(recipe, settings, data, sharded)
  local facts = options.merge(settings, {
    recipe = recipe.name,
    data = { #data, table.unpack(tasks[data.task].counts(data)) },
    ["data hash"] = provenance.fingerprint(data, sharded),
  })
  for name in pairs(loader.declarations(recipe, data.task)) do
    if facts[name] == nil then facts[name] = checkpoint.UNSET end
  end
  return facts
end

---Makes a model of the last call's progress, if that call did not end.
---@type (fun(): Model)?
local unfinished = nil

---@return (fun(): Model)?
function train.take_unfinished()
  local conclude = unfinished
  unfinished = nil
  return conclude
end

---Trains a recipe (a built-in name, a .lua file or a table) on a Dataset or a path. A recipe for
---denoising takes a folder or a list of clean pictures.
---@param source string|Recipe
---@param data Dataset|string
---@param given? table the recipe's options
---@return Model
function train.train(source, data, given)
  local recipe, started = loader.recipe(source), native.clock()
  text.within(recipe.name, options.check, loader.declarations(recipe), given)
  local labelled = recipe.task ~= "denoising"
  -- A recipe may have an option of this name of its own.
  local old = given and given.from and not recipe.options.from and former.open(given.from) or nil
  if old then
    data = former.data(old, data)
    given = former.options(old, recipe, loader.declarations(recipe), data, given --[[@as table]])
  end
  data = labelled and dataset.resolve(data) or clean.open(data) --[[@as Dataset]]
  if not labelled and given and given.val then
    text.fail("%s: `val` is not an option for denoising; evaluate the model instead", recipe.name)
  end
  if given and given.resume and given.checkpoint then
    local saved = checkpoint.defaults(given.checkpoint) or {}
    given = options.merge(options.pick(recipe.options, saved), given)
  end
  local task, settings =
    recipe.pixelwise and pixelwise or tasks[data.task], loader.settings(recipe, data.task, given)
  local run_options = {}
  for _, name in ipairs(RUN_OPTIONS) do
    run_options[name], settings[name] = settings[name], nil
  end
  local saved, resume, callback = run_options.checkpoint, run_options.resume, run_options.callback
  if resume and not saved then text.fail("%s: `resume` needs a `checkpoint`", recipe.name) end
  run_options.sharded = run_options.sharded and cluster.size() > 1
  if run_options.sharded and not recipe.sharded then
    text.fail(
      "%s does not run on several ranks; ksvd, sddl, softmax, segment and dense do",
      recipe.name
    )
  end
  local validation = run_options.val and dataset.resolve(run_options.val, data.coding)
  run_options.val = validation
  if labelled and data.task ~= "regression" then check_classes(data) end
  run_options.former = old and former.parts(old, data)
  local minutes = roles.value(recipe, settings, "minutes")
  local plan = { recipe = recipe, task = task, settings = settings, given = given or {} }
  if recipe.finer then plan = choice.plan(plan, data, run_options) end
  task, settings = plan.task, plan.settings
  local calibrated = data.task == "segmentation"
    and roles.value(recipe, plan.shown or settings, "calibrate")
  local rest = calibrated and not validation and held_out.withhold(data)
  local training = task.prepare(rest or data, settings, plan.given, plan.recipe, run_options)
  training.validation = validation
  local chosen_coder = roles.value(recipe, settings, "coder")
  local overridden = chosen_coder and next(coder_options.leading(given or {}))
  if overridden then
    progress.note("note: the coder is %s, so `%s` does not apply", chosen_coder, overridden)
  end
  local origin = provenance.of(data, validation, run_options.sharded)
  if old then former.add_origin(old, origin) end

  ---@param run Run
  ---@param early? boolean choose thresholds quickly, and leave the options as they were
  ---@return Model
  local function conclude(run, early)
    local chosen = options.merge(settings, early and settings.folds and { folds = 1 } or nil)
    local view =
      setmetatable(options.merge(training, { settings = chosen }), getmetatable(training))
    local content = task.conclude(plan.recipe, view, run, validation)
    local about = {
      task = data.task,
      provenance = origin,
      recipe = recipe.name,
      picked = plan.picked,
      reason = plan.reason,
      options = options.recorded(plan.shown or chosen),
      coding = data.coding,
      present = training.present,
      clips = data.clips,
      history = run.history,
      stopped = run.stopped,
    }
    local trained = model.new(options.merge(content, about), training.extractor)
    if data.task == "segmentation" then
      held_out.complete(
        model.engine(trained),
        data,
        calibrated and (validation or rest and data) or nil
      )
    end
    return trained
  end

  local save, start
  if saved then
    local facts = facts_of(recipe, settings, data, run_options.sharded)
    facts.from = old and former.digest(old) or facts.from
    local writes = not (run_options.sharded and cluster.rank() > 0)
    start = resume and checkpoint.read(saved, facts, recipe.options) or nil
    if writes and not resume then checkpoint.set_aside(saved) end
    save = writes and checkpoint.writer(saved, facts)
  end
  local run = loop.run(plan.recipe, training, recipe.name, function(so_far)
    if training.earlier and not (training.earlier.taken or start) then
      text.fail("%s cannot go on from a model of %s; train afresh", recipe.name, (old or {}).recipe)
    end
    unfinished = function()
      return conclude(options.merge(so_far, { stopped = "training was interrupted" }), true)
    end
    if save then save(so_far) end
    if callback and so_far.history[1] and so_far ~= start then
      return callback(so_far.state, function()
        return conclude(so_far, true)
      end)
    end
  end, start, minutes and math.max(1e-3, 60 * minutes - (native.clock() - started)))
  if run.stopped then progress.note("warning: %s; the model is the last good one", run.stopped) end
  local trained = conclude(run)
  unfinished = nil
  return trained
end

return train
