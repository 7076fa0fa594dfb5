local csv = require "dictum.io.csv"
local dataset = require "dictum.dataset"
local evaluate = require "dictum.model.evaluate"
local flags = require "dictum.commands.flags"
local guard = require "dictum.shell.guard"
local json = require "dictum.io.json"
local model = require "dictum.model"
local native = require "dictum.native"
local object_flags = require "dictum.commands.object_flags"
local options = require "dictum.base.options"
local paths = require "dictum.base.paths"
local progress = require "dictum.base.progress"
local report = require "dictum.display.report"
local score_tables = require "dictum.model.score_tables"

local command = { summary = "Score a model on labelled data." }

---@param parser any
function command.declare(parser)
  flags.add_model(parser)
  parser:argument("data", "Labelled data, which is read as the training data was.")
  parser:flag("--json", "Print one JSON object, with fractions from 0 to 1.")
  parser
    :option("--confusion", "Write the confusion matrix, with a row for each true class.")
    :argname "FILE.csv"
  parser
    :option("--curve", "Write the precision and recall of each class at falling thresholds.")
    :argname "FILE.csv"
  parser
    :option(
      "--tolerance",
      "For the boundary F-score, the pixels by which an outline may be off; by default 2."
    )
    :argname "PIXELS"
  parser:option("--csv", "Write the scores of each image, the worst first."):argname "FILE.csv"
  parser
    :option("--report", "Write a page with the scores, and the worst images beside their errors.")
    :argname "FILE.html"
  object_flags.declare(
    parser,
    "Also count the objects found, missed, merged and split; so by default for instance masks."
  )
  flags.add_data(parser)
  flags.add_labels(parser)
  flags.add_threads(parser)
end

---@param trained Model
---@param arguments table<string, any>
local function score_numbers(trained, arguments)
  if arguments.confusion or arguments.curve or arguments.csv or arguments.report then
    guard.wrong_usage(
      ("a model for %s has no --confusion or --curve, --csv or --report"):format(trained.task)
    )
  end
  if trained.task == "regression" then
    local scores = trained:evaluate(
      dataset.resolve(arguments.data, model.coding(trained), flags.data(arguments))
    )
    print(arguments.json and json.encode(scores) or tostring(scores))
    return
  end
  local scores = trained:evaluate(arguments.data) --[[@as table]]
  local line = "mean PSNR %.2f dB, from %.2f dB with noise of sigma %g"
  print(
    arguments.json and json.encode(scores)
      or line:format(scores.psnr, scores.noisy_psnr, scores.sigma)
  )
end

---@param arguments table<string, any>
function command.run(arguments)
  flags.apply(arguments)
  local trained = flags.model(arguments)
  local engine, counted = object_flags.read(trained, arguments)
  if trained.task == "denoising" or trained.task == "regression" then
    score_numbers(trained, arguments)
    return
  end
  if arguments.csv and trained.task ~= "segmentation" then
    guard.wrong_usage "--csv is for a model that segments; `predict` lists the class of each sample"
  end
  if arguments.report and not paths.extension(arguments.report):find "^html?$" then
    guard.wrong_usage("--report writes an .html file, not " .. arguments.report)
  end
  local written = {}
  for _, output in pairs { arguments.confusion, arguments.curve, arguments.csv, arguments.report } do
    flags.check_output(output, { arguments.model, arguments.data })
    if written[output] then guard.wrong_usage(output .. " is named for two outputs") end
    written[output] = true
  end
  local observe, worst = report.collector(engine.content.coding)
  local settings = options.merge(counted, {
    curves = arguments.curve ~= nil,
    tolerance = object_flags.number(arguments, "tolerance", "nonnegative"),
    objects = arguments.objects or nil,
    observe = arguments.report and observe,
  })
  local data = dataset.resolve(arguments.data, model.coding(trained), flags.data(arguments))
  if arguments.objects and data.coding.drawn and not data.coding.instances then
    progress.note "note: true shapes that touch count as one object; --instances keeps them apart"
  end
  local scores, tally = model.use(trained, evaluate.run, engine, data, settings)
  if arguments.confusion then csv.write(arguments.confusion, score_tables.confusion(tally)) end
  if arguments.curve then csv.write(arguments.curve, score_tables.curve(tally)) end
  if arguments.csv then csv.write(arguments.csv, score_tables.pictures(tally)) end
  if arguments.report then
    local title = ("%s on %s"):format(paths.name(arguments.model), paths.name(arguments.data))
    native.write_text(arguments.report, report.page(title, scores, tally, worst))
  end
  print(arguments.json and json.encode(scores) or score_tables.report(scores))
end

return command
