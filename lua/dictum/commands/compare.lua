local compare = require "dictum.training.compare"
local dataset = require "dictum.dataset"
local flags = require "dictum.commands.flags"
local guard = require "dictum.shell.guard"
local json = require "dictum.io.json"
local loader = require "dictum.training.recipe_loader"
local options = require "dictum.base.options"
local progress = require "dictum.base.progress"
local sweep = require "dictum.training.sweep"

local command = { summary = "Train and score several recipes on the same splits." }

---@param parser any
function command.declare(parser)
  parser:argument("data", "Labelled data.")
  parser
    :argument(
      "recipe",
      "A name or a .lua file, perhaps with options of its own: RECIPE:key=value,key=value. "
        .. "A list, as in key=1,2,4, is a sweep."
    )
    :args "+"
  parser:mutex(
    parser:option("--test", "Score on this data."):argname "DATA",
    parser
      :option("--folds", "Cross-validate over whole images or samples; the default is 5.")
      :argname "K",
    parser
      :option(
        "--train-per-class",
        "Train on this many samples of each class, and score on the rest."
      )
      :argname "N"
  )
  parser:option("--splits", "How many random splits --train-per-class makes."):argname "K"
  parser:option("--seeds", "How many times each split is trained."):argname "N"
  parser
    :option("--by", "The score that a sweep chooses by, and that is tested against the first row.")
    :argname "SCORE"
  parser
    :option(
      "--inner-folds",
      "Of each training set, on which a sweep chooses; by default 3, and 0 for no choice."
    )
    :argname "K"
  parser:option("--workers", "How many runs go at once, on a thread each."):argname "N"
  parser
    :option("--checkpoint", "Keep the finished runs here, and do not make them again.")
    :argname "FILE.npz"
  parser
    :option("--test-signals", "The array of test samples, in the same file or that of --test.")
    :argname "NAME"
  parser:option("--test-labels", "The array of their classes or targets."):argname "NAME"
  parser:mutex(
    parser:flag("--json", "Print one JSON object, keyed by recipe."),
    parser:flag("--csv", "Print the table as CSV."),
    parser:flag("--latex", "Print it as LaTeX.")
  )
  flags.add_data(parser)
  flags.add_labels(parser)
  flags.add_settings(parser)
end

---@param arguments table<string, any>
function command.run(arguments)
  flags.apply(arguments)
  local given, declarations = { by = arguments.by, checkpoint = arguments.checkpoint }, {}
  for _, name in ipairs { "folds", "train_per_class", "splits", "seeds", "inner_folds", "workers" } do
    local word = arguments[name]
    given[name] = word
      and flags.as_usage(
        options.accept,
        "--" .. name:gsub("_", "-"),
        compare.options[name].type,
        tonumber(word) or word
      )
  end
  if given.splits and not given.train_per_class then
    guard.wrong_usage "--splits goes with --train-per-class"
  end
  if (arguments.test_signals == nil) ~= (arguments.test_labels == nil) then
    guard.wrong_usage "--test-signals and --test-labels go together"
  end
  for _, row in ipairs(arguments.recipe) do
    local contender = row:lower():find "%.lua" and sweep.contender(row)
      or flags.as_usage(sweep.contender, row)
    declarations = options.merge(declarations, loader.declarations(contender.recipe))
  end
  given.set = flags.as_usage(sweep.from_settings, declarations, arguments.set)
  local data = dataset.dataset(arguments.data, flags.data(arguments))
  progress.note("%s", data)
  given.test = arguments.test
  if arguments.test_signals then
    given.test = dataset.resolve(arguments.test or arguments.data, data.coding, {
      signals = arguments.test_signals,
      [data.task == "regression" and "targets" or "labels"] = arguments.test_labels,
    })
  end
  local result = compare.compare(data, arguments.recipe, given)
  io.write(
    arguments.csv and result:csv()
      or arguments.latex and result:latex()
      or (arguments.json and json.encode(result) or tostring(result)) .. "\n"
  )
end

return command
