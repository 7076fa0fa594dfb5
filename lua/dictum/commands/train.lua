local catalogue = require "dictum.base.catalogue"
local clean = require "dictum.dataset.clean"
local cluster = require "dictum.io.cluster"
local dataset = require "dictum.dataset"
local flags = require "dictum.commands.flags"
local former = require "dictum.training.former"
local loader = require "dictum.training.recipe_loader"
local native = require "dictum.native"
local options = require "dictum.base.options"
local paths = require "dictum.base.paths"
local progress = require "dictum.base.progress"
local term_flags = require "dictum.commands.term_flags"
local text = require "dictum.base.text"
local train = require "dictum.training.train"

local command =
  { summary = "Train a model on labelled data, or on clean pictures to denoise.", sharded = true }

---@param parser any
function command.declare(parser)
  parser:argument(
    "recipe",
    table.concat(catalogue.names "recipe", ", ") .. ", or your own .lua file."
  )
  parser:argument(
    "data",
    "A folder with images/ and masks/, a folder for each class, or a .csv, .npz or .mat; "
      .. "for denoiser, a folder of clean pictures."
  )
  parser:option("-o --output", "The model to write, an .npz file."):argname("MODEL"):count(1)
  parser:option("--val", "Data for choosing settings, in place of cross-validation."):argname "DATA"
  parser
    :option(
      "--term",
      "For the recipes that take terms: a name or a .lua file, with a weight or a range such as 0.1..1. "
        .. "Set its options as NAME.KEY=VALUE."
    )
    :argname("TERM=WEIGHT")
    :count "*"
  parser
    :option("--from", "A model that segments, to go on from with these labels.")
    :argname "OLD_MODEL"
  flags.add_with(parser)
  parser:flag("--resume", "Go on from MODEL.checkpoint, which a stopped run leaves.")
  flags.add_data(parser)
  flags.add_labels(parser)
  flags.add_settings(parser)
end

---@param arguments table<string, any>
function command.run(arguments)
  flags.apply(arguments)
  local own_file = paths.extension(arguments.recipe) == "lua"
  local recipe = own_file and loader.recipe(arguments.recipe)
    or flags.as_usage(loader.recipe, arguments.recipe)
  local settings = term_flags.settings(recipe, arguments)
  flags.check_output(arguments.output, { arguments.recipe, arguments.data, arguments.val })
  local started = native.clock()
  settings.sharded = cluster.size() > 1
  local old = arguments.from
    and text.within(
      arguments.from,
      former.open,
      flags.model(options.merge(arguments, { model = arguments.from }))
    )
  settings.from = old or settings.from
  local data = recipe.task == "denoising" and clean.open(arguments.data)
    or dataset.dataset(
      arguments.data,
      options.merge(
        old and former.reading(old),
        flags.data(arguments),
        { sharded = settings.sharded }
      )
    )
  progress.note("%s", data)
  settings.val = arguments.val or settings.val
  settings.checkpoint, settings.resume =
    settings.checkpoint or arguments.output .. ".checkpoint", arguments.resume or settings.resume
  local model = train.train(recipe, data --[[@as Dataset]], settings)
  if cluster.rank() > 0 then return end
  model:save(arguments.output)
  os.remove(settings.checkpoint)
  if model.stopped then
    text.fail("%s holds the model from before training stopped", arguments.output)
  end
  progress.note("wrote %s in %.1f s", arguments.output, native.clock() - started)
end

return command
