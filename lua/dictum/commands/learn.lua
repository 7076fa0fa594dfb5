local arrays = require "dictum.commands.arrays"
local files = require "dictum.files"
local flags = require "dictum.commands.flags"
local learn = require "dictum.learn"
local paths = require "dictum.paths"
local progress = require "dictum.progress"

local command = { summary = "Learn a dictionary from signals without labels." }

---@param parser any
function command.declare(parser)
  parser:argument("signals", "An .npy file with a signal in each column.")
  parser:option("-o --output", "The atoms to write, an .npy file."):argname("DICTIONARY"):count(1)
  parser:flag("--rows", "Signals are rows, and so are the atoms.")
  flags.add_settings(parser)
end

---@param arguments table<string, any>
function command.run(arguments)
  flags.apply(arguments)
  local settings, output = flags.settings(learn.options, arguments), arguments.output
  arrays.check_extension(output)
  flags.check_output(output, { arguments.signals })
  local X = arrays.read(arguments.signals, arguments.rows)
  settings.init = settings.init and arrays.read(settings.init, arguments.rows)
  local length, count = X:shape()
  local advice = length > count and not arguments.rows and "; if signals are rows, say --rows" or ""
  progress.note("%d signals of length %d%s", count, length, advice)
  local D, info = learn.learn(X, settings)
  local atoms = arguments.rows and D:atoms():t() or D:atoms()
  files.save(output, paths.extension(output) == "npz" and { atoms = atoms } or atoms)
  progress.note("wrote %d atoms to %s; mean squared error %.5g", D:shape(2), output, info.error)
end

return command
