local arrays = require "dictum.commands.arrays"
local coder_options = require "dictum.solvers.coder_options"
local files = require "dictum.io.files"
local flags = require "dictum.commands.flags"
local native = require "dictum.native"
local options = require "dictum.base.options"
local paths = require "dictum.base.paths"
local progress = require "dictum.base.progress"
local text = require "dictum.base.text"

local command = { summary = "Code signals with a dictionary." }

---@type Declarations
command.options = options.merge(coder_options.all, {
  sparsity = { type = "count", help = "the most atoms in a code; by default a tenth of the length" },
  max_squared_error = { type = "nonnegative", help = "stop coding a signal at this error" },
  selection = { type = "textbook|order_recursive", help = "how OMP picks an atom" },
  mask = {
    type = "mask",
    help = "a file of the signals' shape, with 0 where they are missing; or true, for their NaNs",
  },
})

---@param parser any
function command.declare(parser)
  parser:argument("dictionary", "An .npy file with an atom in each column.")
  parser:argument("signals", "An .npy file with a signal in each column.")
  parser
    :option("-o --output", "An .npz for scipy.sparse.load_npz, or a dense .npy.")
    :argname("CODES")
    :count(1)
  parser:flag("--rows", "Signals are rows, and so are the codes.")
  flags.add_settings(parser)
end

---@param arguments table<string, any>
function command.run(arguments)
  flags.apply(arguments)
  local settings, output = flags.settings(command.options, arguments), arguments.output
  local coder = flags.as_usage(coder_options.read_strictly, settings)
  arrays.check_extension(output)
  flags.check_output(output, { arguments.dictionary, arguments.signals })
  local D, X =
    arrays.read(arguments.dictionary, arguments.rows),
    arrays.read(arguments.signals, arguments.rows, settings.mask)
  local length = X:shape(1)
  if arguments.rows and D:shape(1) ~= length and D:shape(2) == length then D = D:t() end
  if D:shape(1) ~= length then
    local turned = D:shape(1) == X:shape(2) or D:shape(2) == X:shape(2)
    local advice = turned
      and (arguments.rows and "; try without --rows" or "; if signals are rows, say --rows")
    local message = "the atoms of %s have length %d, but the signals of %s have length %d%s"
    text.fail(message, arguments.dictionary, D:shape(1), arguments.signals, length, advice or "")
  end
  local S, R, info = coder(D, X, settings.mask and { mask = true } or nil)
  local codes = arguments.rows and S:t() or S
  files.save(
    output,
    paths.extension(output) == "npz" and codes or native.matrix(codes, { dtype = S:dtype() })
  )
  local message = "wrote %s to %s; mean atoms %.3g, mean cost %.5g"
  progress.note(message, text.count(#R, "code"), output, info.mean_atoms, R:sum() / math.max(1, #R))
end

return command
