-- Flags that several commands take.
local dataset = require "dictum.dataset"
local guard = require "dictum.shell.guard"
local model = require "dictum.model"
local native = require "dictum.native"
local options = require "dictum.base.options"
local paths = require "dictum.base.paths"
local rescale = require "dictum.commands.rescale"
local text = require "dictum.base.text"

local flags = {}

---Calls `body`, and turns its error into one of usage.
---@generic T
---@param body fun(...): T
---@param ... any
---@return T
function flags.as_usage(body, ...)
  local succeeded, result = pcall(body, ...)
  if not succeeded then guard.wrong_usage(tostring(result)) end
  return result
end

---@param parser any
function flags.add_threads(parser)
  parser:option("--threads", "How many threads to use; by default one for each core."):argname "N"
end

---@param parser any
function flags.add_settings(parser)
  parser:option("--set", "Set an option."):argname("KEY=VALUE"):count "*"
  parser:option("--seed", "Seed the random choices."):argname "N"
  flags.add_threads(parser)
end

---@param parser any
function flags.add_data(parser)
  parser:option("--frames", "Of each clip, only these frames, counted from 1."):argname "FIRST:LAST"
  parser
    :option(
      "--split",
      "Of data in parts, the one to read; by default train, or for scoring val or else test."
    )
    :argname "NAME"
  parser
    :option("--foreground", "black, white, nonzero or a class: it against all the rest.")
    :argname "CLASS"
  parser:option("--void", "A class that is unlabelled, in place of 255."):argname("CLASS"):count "*"
  parser:flag("--stack", "The pages of a TIFF, or the first axis of an array, are slices.")
  parser:flag("--every-band", "Of a TIFF, also use a band that is tagged as alpha.")
  parser
    :option("--label", "In a CSV, the name or number of the column of classes.")
    :argname "COLUMN"
  parser:option("--ignore", "In a CSV, a column to leave out."):argname("COLUMN"):count "*"
  parser:option("--signals", "In an .npz or .mat, the array of samples or pictures."):argname "NAME"
  parser:option("--labels", "In an .npz or .mat, the array of classes or masks."):argname "NAME"
  parser
    :option("--targets", "For regression, a CSV's column or the array of numbers to predict.")
    :argname("NAME")
    :count "*"
  parser:mutex(
    parser:flag("--rows", "The first axis of that array counts the samples; needed if both could."),
    parser:flag("--columns", "Or its last.")
  )
end

---For commands that read labels.
---@param parser any
function flags.add_labels(parser)
  parser
    :option("--class", "Which class an id or colour in the masks stands for.")
    :argname("VALUE=NAME")
    :count "*"
  parser
    :option("--outside", "What lies outside labels that are shapes.")
    :argname "background|unlabelled"
  parser
    :option("--stroke-width", "Of lines and points among such shapes; by default 1.")
    :argname "PIXELS"
  parser:flag("--instances", "Each value of a mask but 0, or each shape, is an object of its own.")
end

---@param parser any
function flags.add_with(parser)
  parser
    :option("--with", "A feature, coder or predictor of your own that the model needs.")
    :argname("FILE.lua")
    :count "*"
end

---@param parser any
---@param optional? boolean
function flags.add_model(parser, optional)
  parser:argument("model", "A model from `dictum train`."):args(optional and "?" or 1)
  flags.add_with(parser)
  if not optional then rescale.declare(parser) end
end

---@param arguments table<string, any>
---@return Model
function flags.model(arguments)
  local given = { with = arguments.with[1] and arguments.with }
  return rescale.apply(model.load_model(arguments.model, given), arguments.rescale)
end

---Applies --threads and --seed.
---@param arguments table<string, any>
function flags.apply(arguments)
  for name, kind in pairs { threads = "count", seed = "integer" } do
    local word = arguments[name]
    if word then
      flags.as_usage(
        native[name],
        flags.as_usage(options.accept, "--" .. name, kind, tonumber(word) or word)
      )
    end
  end
end

---The options that --set gives.
---@param declarations Declarations
---@param arguments table<string, any>
---@return table<string, any>
function flags.settings(declarations, arguments)
  return flags.as_usage(options.from_settings, declarations, arguments.set)
end

---The options of `dictum.dataset`.
---@param arguments table<string, any>
---@return table<string, any>
function flags.data(arguments)
  local given = options.pick(dataset.options, arguments)
  given.void, given.ignore = given.void[1] and given.void, given.ignore[1] and given.ignore
  given.targets = given.targets[2] and given.targets or given.targets[1]
  given.stroke_width = given.stroke_width and (tonumber(given.stroke_width) or given.stroke_width)
  flags.as_usage(
    options.check,
    dataset.options,
    { outside = given.outside, stroke_width = given.stroke_width }
  )
  if arguments.columns then given.rows = false end
  for _, word in ipairs(arguments.class or {}) do
    local value, name = word:match "^%s*([^=]-)%s*=(.+)$"
    if not value then guard.wrong_usage("--class takes VALUE=NAME, not " .. text.describe(word)) end
    given.classes = given.classes or {}
    if (given.classes[value] or name) ~= name then
      guard.wrong_usage(("--class gives %s to two classes"):format(value))
    end
    given.classes[value] = name
  end
  return given
end

---Refuses an output that cannot be written or is one of the inputs, before any work is done.
---@param path string
---@param inputs string[]
function flags.check_output(path, inputs)
  native.check_writable(path)
  for _, input in ipairs(inputs) do
    if paths.identity(path) and paths.identity(input) == paths.identity(path) then
      text.fail("%s: the output would replace this input", path)
    end
  end
end

return flags
