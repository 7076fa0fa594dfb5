local arrays = require "dictum.commands.arrays"
local cluster = require "dictum.io.cluster"
local files = require "dictum.io.files"
local flags = require "dictum.commands.flags"
local learn = require "dictum.solvers.learn"
local options = require "dictum.base.options"
local paths = require "dictum.base.paths"
local progress = require "dictum.base.progress"
local stream = require "dictum.io.stream"

local command = { summary = "Learn a dictionary from signals without labels.", sharded = true }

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
  settings.rows, settings.sharded = arguments.rows or settings.rows, cluster.size() > 1
  local X = arguments.signals
  if paths.extension(X) ~= "npy" or settings.mask then
    local all = arrays.read(X, settings.rows, settings.mask)
    X = all:columns(("%d:%d"):format(cluster.share(all:shape(2), settings.sharded)))
  end
  local reading = options.check(stream.options, options.pick(stream.options, settings))
  reading.rows, reading.mask = type(X) == "string" and reading.rows, settings.mask
  local source = stream.open(X, reading)
  if settings.init and settings.init ~= "dct" then
    settings.init = arrays.read(tostring(settings.init), settings.rows)
  end
  settings.mask = settings.mask and true
  local advice = source.length > source.total
      and not settings.rows
      and "; if signals are rows, say --rows"
    or ""
  progress.note("%d signals of length %d%s", source.total, source.length, advice)
  local D, info = learn.learn(source --[[@as any]], settings)
  if cluster.rank() > 0 then return end
  local atoms = settings.rows and D:atoms():t() or D:atoms()
  files.save(output, paths.extension(output) == "npz" and { atoms = atoms } or atoms)
  progress.note("wrote %d atoms to %s; mean squared error %.5g", D:shape(2), output, info.error)
end

return command
