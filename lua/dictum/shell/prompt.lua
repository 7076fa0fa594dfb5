-- The read, evaluate, print loop.
local entry = require "dictum.shell.entry"
local format = require "dictum.format"
local guard = require "dictum.shell.guard"
local native = require "dictum.native"
local paths = require "dictum.paths"
local terminal = require "dictum.terminal"

local prompt = {}

---The history file, or nil if there is nowhere to keep one.
---@return string?
local function history_path()
  local state, home = os.getenv "XDG_STATE_HOME", os.getenv "HOME"
  if not state or state == "" then state = home and home .. "/.local/state" end
  if not state or not pcall(paths.make_folder, state .. "/dictum") then return nil end
  return state .. "/dictum/history"
end

---@param ... any
local function show(...)
  local values = table.pack(...)
  if values.n == 0 then return end
  local separator = "\t"
  for index = 1, values.n do
    values[index] = format.value(values[index])
    if values[index]:find "\n" then separator = "\n" end
  end
  print(table.concat(values, separator))
end

---Reads lines until they make an entry. Returns its text and the function that runs it; false
---after Ctrl-C; or nil at the end of the input.
---@param read_line fun(prompt: string): string|false|nil
---@return string|false|nil
---@return function?
local function read_entry(read_line)
  local source = read_line "dictum> "
  while source do
    local compiled, problem, incomplete = entry.compile(source)
    if compiled then return source, compiled end
    local line = nil
    if incomplete then line = read_line "   ...> " end
    if line == false then return false end
    if not line then
      return source, function()
        error(problem, 0)
      end
    end
    source = source .. "\n" .. line
  end
  return source
end

---@return string?
local function read_piped_line()
  return io.stdin:read "l"
end

---Runs until the input ends. Piped input gets no prompts, and its status tells if an entry failed.
---@return integer status
function prompt.run()
  local interactive = native.is_terminal(0)
  local history = interactive and history_path() or nil
  if history then terminal.load_history(history) end
  if interactive then
    print(("dictum %s. Type Lua; Ctrl-D leaves."):format(require("dictum").version))
  end
  local failed, finished = false, false
  local function one_entry()
    local source, compiled = read_entry(interactive and terminal.read_line or read_piped_line)
    finished = source == nil
    if not source or not compiled then return end
    if interactive and source:find "%S" then terminal.remember(source, history) end
    show(compiled())
    io.stdout:flush()
  end
  repeat
    local status = guard.run("error: ", one_entry)
    if status == guard.INTERRUPTED and not interactive then return status end
    failed = failed or status ~= 0
  until finished
  return failed and not interactive and guard.FAILURE or 0
end

return prompt
