local flags = require "dictum.commands.flags"
local holes = require "dictum.commands.holes"
local inpaint = require "dictum.solvers.inpaint"
local options = require "dictum.base.options"
local restoring = require "dictum.commands.restoring"

local command = { summary = "Fill the missing pixels of pictures, from the rest of each." }

---@type Declarations
command.options = options.merge(inpaint.options)
command.options.mask = nil

---@param parser any
function command.declare(parser)
  restoring.declare(parser)
  parser
    :option("--mask", "A picture of their size, which is white where they are missing.")
    :argname("MASK")
    :count(1)
  parser:option("--set", "Set an option of `dictum.inpaint`."):argname("KEY=VALUE"):count "*"
end

---@param arguments table<string, any>
function command.run(arguments)
  flags.apply(arguments)
  local settings = flags.settings(command.options, arguments)
  settings.mask = holes.read_mask(arguments.mask)
  local remark = ("%.3g%% missing"):format(100 * (1 - settings.mask:mean()))
  restoring.run("inpaint", arguments, function(values)
    return inpaint.inpaint(values, settings), remark, settings.mask
  end)
end

return command
