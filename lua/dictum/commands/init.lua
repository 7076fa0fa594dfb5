-- The subcommands. Each is a file here that returns a Command.
local argparse = require "argparse"
local guard = require "dictum.shell.guard"
local text = require "dictum.text"

---@class Command
---@field summary string
---@field declare fun(parser: any) adds its arguments to an argparse parser
---@field run fun(arguments: table<string, any>)

local commands = { names = { "train", "predict", "eval", "compare", "learn", "code", "info", "demo" } }

---@param word string?
---@return boolean
function commands.exists(word)
  for _, name in ipairs(commands.names) do
    if word == name then return true end
  end
  return false
end

---@return string
function commands.summary()
  local rows = {}
  for index, name in ipairs(commands.names) do
    rows[index] = { "", name, require("dictum.commands." .. name).summary }
  end
  return text.columns(rows)
end

---@param arguments string[] the command's name, then its arguments
function commands.run(arguments)
  local command = require("dictum.commands." .. arguments[1]) --[[@as Command]]
  local parser = argparse("dictum " .. arguments[1], command.summary):help_max_width(100)
  command.declare(parser)
  local parsed, result = parser:pparse { table.unpack(arguments, 2) }
  if not parsed then guard.wrong_usage(result .. "\n" .. parser:get_usage()) end
  command.run(result)
end

return commands
