-- The subcommands. Each is a file here that returns a Command.
local cluster = require "dictum.io.cluster"
local guard = require "dictum.shell.guard"
local progress = require "dictum.base.progress"
local text = require "dictum.base.text"

---@class Command
---@field summary string
---@field sharded? boolean every rank of a job runs it; otherwise only the first does
---@field declare fun(parser: any) adds its arguments to an argparse parser
---@field run fun(arguments: table<string, any>, commands: table)

local commands = {
  names = {
    "train",
    "predict",
    "eval",
    "compare",
    "denoise",
    "inpaint",
    "learn",
    "code",
    "info",
    "demo",
    "help",
  },
}

local USAGE = [[
Usage: dictum                      the prompt
       dictum SCRIPT [ARG]...      run a Lua script; "-" reads it from standard input
       dictum -e CODE              run a line of Lua
       dictum -i SCRIPT            run a script, then stay at the prompt
       dictum COMMAND [--help]
       dictum --version

Commands:
]]

---@param word string?
---@return boolean
function commands.exists(word)
  for _, name in ipairs(commands.names) do
    if word == name then return true end
  end
  return false
end

---@return string
function commands.usage()
  local rows = {}
  for index, name in ipairs(commands.names) do
    rows[index] = { "", name, require("dictum.commands." .. name).summary }
  end
  return USAGE .. text.columns(rows)
end

---@param name string
---@return any parser
---@return Command
function commands.parser(name)
  local command = require("dictum.commands." .. name) --[[@as Command]]
  local parser = require "argparse"("dictum " .. name, command.summary):help_max_width(100)
  command.declare(parser)
  return parser, command
end

---@param arguments string[] the command's name, then its arguments
function commands.run(arguments)
  local parser, command = commands.parser(arguments[1])
  local parsed, result = parser:pparse { table.unpack(arguments, 2) }
  if not parsed then guard.wrong_usage(result .. "\n" .. parser:get_usage()) end
  progress.silent = cluster.rank() > 0
  if command.sharded or cluster.rank() == 0 then command.run(result, commands) end
end

return commands
