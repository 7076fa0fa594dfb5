local dataset = require "dictum.dataset"
local evaluate = require "dictum.evaluate"
local flags = require "dictum.commands.flags"
local json = require "dictum.json"
local model = require "dictum.model"

local command = { summary = "Score a model on labelled data." }

---@param parser any
function command.declare(parser)
  parser:argument("model", "A model from `dictum train`.")
  parser:argument("data", "Labelled data, which is read as the training data was.")
  parser:flag("--json", "Print one JSON object, with fractions from 0 to 1.")
  flags.add_data(parser)
  flags.add_threads(parser)
end

---@param arguments table<string, any>
function command.run(arguments)
  flags.apply(arguments)
  local trained = model.load_model(arguments.model)
  local scores =
    trained:evaluate(dataset.resolve(arguments.data, model.coding(trained), flags.data(arguments)))
  print(arguments.json and json.encode(scores) or evaluate.report(scores))
end

return command
