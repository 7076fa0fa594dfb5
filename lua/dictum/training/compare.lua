-- `dictum.compare`: several recipes, or grids of their settings, on the same seeded splits.
local classification = require "dictum.training.classification"
local comparison = require "dictum.training.comparison"
local dataset = require "dictum.dataset"
local descriptors = require "dictum.extract.descriptors"
local evaluate = require "dictum.model.evaluate"
local finished_runs = require "dictum.training.finished_runs"
local loader = require "dictum.training.recipe_loader"
local model = require "dictum.model"
local native = require "dictum.native"
local options = require "dictum.base.options"
local progress = require "dictum.base.progress"
local seeds = require "dictum.base.seeds"
local splits = require "dictum.dataset.splits"
local sweep = require "dictum.training.sweep"
local text = require "dictum.base.text"
local train = require "dictum.training.train"
local workers = require "dictum.io.workers"

---One training, and its scoring.
---@class Job
---@field row Entry
---@field given table<string, any>
---@field training Dataset
---@field test Dataset
---@field inner? Split of the outer training set
---@field key? string
---@field run? table

local compare = {}

---@type Declarations
compare.options = {
  test = { type = "any", help = "the Dataset or path to score on" },
  folds = { type = "count", help = "or this many folds, of whole images or samples; by default 5" },
  train_per_class = {
    type = "count",
    help = "or train on this many samples of each class, and score on the rest",
  },
  splits = { default = 1, type = "count", most = 10000, help = "random splits of that kind" },
  seeds = {
    default = 1,
    type = "count",
    most = 10000,
    help = "times that each split is trained, with rising seeds",
  },
  seed = { type = "integer", help = "the first; by default `dictum.seed()`" },
  set = { type = "table", help = "options for each recipe that declares them" },
  by = {
    type = "string",
    help = "the score that chooses and is tested; by default accuracy, mean_iou or rmse",
  },
  inner_folds = {
    default = 3,
    type = "natural",
    help = "of each training set, on which a sweep chooses; 0 for no choice",
  },
  workers = {
    type = "count",
    help = "runs at once, on a thread each; by default 1, or for a sweep of whole samples `dictum.threads()`",
  },
  checkpoint = {
    type = "string",
    help = "an .npz that keeps the finished runs, which are then not made again",
  },
}

local USUAL_SCORES = { classification = "accuracy", segmentation = "mean_iou", regression = "rmse" }

---@param data Dataset
---@param count integer
---@param seed integer
---@return Split[]
local function folds_of(data, count, seed)
  return splits.folds(
    data.task == "classification" and data:labels() or native.ones(1, #data),
    count,
    seed
  )
end

---@param data Dataset
---@param settings table<string, any>
---@return fun(): Dataset?, Dataset?
---@return integer count
local function each_split(data, settings)
  local list, whole = {}, data.task == "classification"
  if settings.splits > 1 and not settings.train_per_class then
    progress.note "warning: compare: `splits` does nothing without `train_per_class`"
  end
  if
    (settings.test and 1 or 0)
      + (settings.folds and 1 or 0)
      + (settings.train_per_class and 1 or 0)
    > 1
  then
    text.fail "give one of `test`, `folds` and `train_per_class`"
  elseif settings.train_per_class then
    if not whole then
      text.fail "`train_per_class` is for whole samples with classes; other data takes `folds` or `test`"
    end
    for index = 1, settings.splits do
      list[index] =
        splits.per_class(data:labels(), settings.train_per_class, settings.seed + index - 1)
    end
    if not list[1].test[1] then
      text.fail(
        "no class has more than %d samples, so none is left to test",
        settings.train_per_class
      )
    end
  elseif not settings.test then
    local folds = settings.folds or math.min(5, #data)
    if folds < 2 or folds > #data then text.fail("`folds` must be from 2 to %d", #data) end
    list = folds_of(data, folds, settings.seed)
  end
  local test, taken = settings.test and dataset.resolve(settings.test, data.coding), 0
  return function()
    taken = taken + 1
    if test and taken == 1 then return data, test end
    if list[taken] then return data:subset(list[taken].train), data:subset(list[taken].test) end
  end,
    test and 1 or #list
end

---The rows in their order: each contender, or the points of its grid and then the choice among them.
---@param listed any[]
---@param task string
---@param settings table<string, any>
---@return Entry[]
local function entries_of(listed, task, settings)
  local entries, taken, unused = {}, {}, options.merge(settings.set)
  local function add(contender, more)
    local name, number = contender.name, 1
    while taken[name] and contender.vague do
      number = number + 1
      name = ("%s (%d)"):format(contender.name, number)
    end
    if taken[name] then
      text.fail(
        "compare: %s is there twice; a row, recipe or coder of your own may have a `name`",
        name
      )
    end
    if not more.among then loader.settings(contender.recipe, task, contender.given) end
    entries[#entries + 1], taken[name] =
      options.merge(contender, more, { name = name, runs = {} }), true
    return entries[#entries]
  end
  for _, row in ipairs(options.accept("compare: the list of recipes", "table", listed)) do
    local contender = sweep.contender(row)
    local shared = options.pick(loader.declarations(contender.recipe, task), settings.set or {})
    for name in pairs(shared) do
      unused[name] = nil
    end
    contender.given = options.merge(shared, contender.given)
    local points = text.within(contender.stem or contender.name, sweep.grid, contender)
    for index, point in ipairs(points or {}) do
      points[index] =
        add(point, { sweep = contender.stem, tried = settings.inner_folds > 0 and #points > 1 })
    end
    if not points or points[1].tried then
      add(contender, { among = points, chosen = points and {} })
    end
  end
  for key in pairs(listed) do
    if type(key) == "string" then
      progress.note(
        "warning: compare: `%s` among the rows does nothing; "
          .. "a row is {recipe, key = value}, and options come after the list",
        key
      )
    end
  end
  if #entries == 0 then text.fail "compare: there are no recipes" end
  if next(unused) then
    text.fail("compare: none of the recipes has the option %s", text.describe((next(unused))))
  end
  return entries
end

---@param entries Entry[]
---@param training Dataset
---@param test Dataset
---@param settings table<string, any>
---@return Job[]
local function jobs_of(entries, training, test, settings)
  local jobs, inner = {}, nil
  for repetition = 0, settings.seeds - 1 do
    for _, row in ipairs(entries) do
      local job = {
        row = row,
        given = options.merge(
          row.given,
          { seed = not row.among and (row.given.seed or settings.seed) + repetition }
        ),
        training = training,
        test = test,
      }
      jobs[#jobs + 1] = not row.among and job or nil
      if row.tried and repetition == 0 then
        inner = inner
          or folds_of(training, math.min(#training, settings.inner_folds), settings.seed)
        if not inner[1] then
          text.fail "compare: the training set is too small for inner folds; set inner_folds to 0"
        end
        for _, split in ipairs(inner) do
          jobs[#jobs + 1] = options.merge(job, { inner = split })
        end
      end
    end
  end
  return jobs
end

---Features are made before the clock starts, once for all the jobs that can share them. Those of inner folds
---are fitted to the outer training set, without its labels.
---@param job Job
---@return Descriptor? descriptor
---@return Matrix? signals
local function features_of(job)
  if job.training.task == "segmentation" then return nil end
  local descriptor, X = classification.features(
    job.training --[[@as Samples]],
    loader.settings(job.row.recipe, job.training.task, job.given)
  )
  if not job.inner then
    descriptors.signals(descriptor, job.test --[[@as Samples]])
  end
  return descriptor, X
end

---@param job Job
---@param by? string keep this score of each sample or picture too
---@return table
local function measure(job, by)
  local training, test, descriptor, X = job.training, job.test, features_of(job)
  if job.inner then
    training, test = training:subset(job.inner.train), training:subset(job.inner.test)
  end
  if job.inner and descriptor and X then
    local settings = loader.settings(job.row.recipe, training.task, job.given)
    classification.features(
      training --[[@as Samples]],
      settings,
      { descriptor, X:columns(job.inner.train) }
    )
    descriptors.signals(descriptor, test --[[@as Samples]], X:columns(job.inner.test))
  end
  -- A user's code draws the same numbers in a copy of the process as after other jobs.
  local _seeded <close> = seeds.meanwhile(job.given.seed)
  local started = native.clock()
  local trained = train.train(job.row.recipe, training, job.given)
  local train_seconds = native.clock() - started
  started = native.clock()
  local scores, tally =
    evaluate.run(model.engine(trained), dataset.resolve(test, model.coding(trained)))
  return options.merge(options.pick(comparison.scores, scores), {
    train_seconds = train_seconds,
    stopped = trained.stopped,
    seconds_per_sample = (native.clock() - started) / #test,
    each = by and not job.inner and evaluate.of_each(tally, by) or nil,
  })
end

---Adds each job's run to its row, and to each row that chooses, those of the point with the best inner folds.
---@param entries Entry[]
---@param jobs Job[]
---@param by string
local function gather(entries, jobs, by)
  local outer, inner = {}, {}
  for _, job in ipairs(jobs) do
    local run = assert(job.run)
    if job.inner then
      local score = run[by] or text.fail("compare: this data gives no %s to choose by", by)
      -- A run that diverged is never chosen over one that did not.
      if run.stopped then score = comparison.scores[by].falls and math.huge or -math.huge end
      inner[job.row] = (inner[job.row] or 0)
        + #job.inner.test * (comparison.scores[by].falls and -score or score)
    else
      outer[job.row] = outer[job.row] or {}
      table.insert(outer[job.row], run)
    end
  end
  for _, row in ipairs(entries) do
    local best = row.among and row.among[1] or row
    for _, point in ipairs(row.among or {}) do
      if inner[point] > inner[best] then best = point end
    end
    if row.among then table.insert(row.chosen, best.settings) end
    table.insert(row.runs, outer[best])
  end
end

---The jobs that `finished` has no run for. The others get theirs.
---@param jobs Job[]
---@param finished? table<string, table>
---@param by? string
---@return Job[]
local function unfinished(jobs, finished, by)
  local left, sets = {}, finished and finished_runs.key(jobs[1].training, jobs[1].test, by)
  for _, job in ipairs(jobs) do
    job.key = finished
      and job.row.key
      and finished_runs.key(sets, job.row.key, job.given.seed, job.inner)
    job.run = finished and finished[job.key]
    left[#left + 1] = not job.run and job or nil
  end
  return left
end

---Trains and scores each row on the same splits. A row is a recipe, "recipe:key=value,..." or
---`{recipe, key = value, name = "..."}`. A list of values in place of one, for a term's weight too, is a sweep: it
---gives a row for each combination, and one that chooses among them on inner folds. An option that
---takes tables has its list in `sweep = {key = {...}}`. The result prints as a table, and has each row by
---its name or number: the mean of each score, of `train_seconds` and of `seconds_per_sample`, their `spread`, the
---number of `runs`, and the `p_value` of a paired test against the first row.
---@param data Dataset|string
---@param rows any[]
---@param given? table
---@return Comparison
function compare.compare(data, rows, given)
  local settings = text.within("compare", options.check, compare.options, given)
  data, settings.seed = dataset.resolve(data), settings.seed or native.seed()
  local by, entries = settings.by or USUAL_SCORES[data.task], entries_of(rows, data.task, settings)
  if not comparison.scores[by] then
    text.within("compare", text.unknown, "score", by, text.sorted_keys(comparison.scores))
  end
  if settings.inner_folds == 1 then text.fail "compare: inner_folds must be 0, or at least 2" end
  local finished, at_once = settings.checkpoint and finished_runs.read(settings.checkpoint), 1
  for _, row in ipairs(entries) do
    row.key = finished and finished_runs.key(row.recipe, row.given)
    if row.sweep and data.task ~= "segmentation" then at_once = native.threads() end
  end
  local next_split, count = each_split(data, settings)
  local bar <close>, overlap, each = progress.start("comparing", 1), 0, count == 1 and by or nil
  for training, test in next_split do
    local jobs = jobs_of(entries, training, test --[[@as Dataset]], settings)
    local left = unfinished(jobs, finished, each)
    count, overlap = count - 1, math.max(overlap, #test / #training)
    progress.expect(bar, #left + count * #jobs)
    for _, job in ipairs(left) do
      features_of(job)
    end
    workers.run(#left, settings.workers or at_once, function(index)
      return measure(left[index], each)
    end, function(index, run)
      left[index].run = run
      if finished then
        finished[left[index].key] = run
        finished_runs.write(settings.checkpoint, finished)
      end
      bar:advance()
    end)
    gather(entries, jobs, by)
    collectgarbage()
  end
  return comparison.new(entries, by, overlap)
end

return compare
