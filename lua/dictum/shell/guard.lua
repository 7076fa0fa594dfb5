-- Runs users' code: reports its errors, and lets Ctrl-C reach it.
local format = require "dictum.format"
local terminal = require "dictum.terminal"

local guard = { FAILURE = 1, USAGE = 2, INTERRUPTED = 130 }

---Makes new coroutines notice Ctrl-C, which otherwise reaches only the main thread.
function guard.watch_coroutines()
  local create, wrap = coroutine.create, coroutine.wrap
  rawset(coroutine, "create", function(body)
    local thread = create(body)
    terminal.watch(thread)
    return thread
  end)
  rawset(coroutine, "wrap", function(body)
    if type(body) ~= "function" then return wrap(body) end
    return wrap(function(...)
      terminal.watch()
      return body(...)
    end)
  end)
end

---Raises an error that ends a command with the status for wrong usage.
---@param message string
function guard.wrong_usage(message)
  error({ usage = message }, 0)
end

---@param problem any
---@param frames string[] the lines of the user's code that led to it, innermost first
---@return string
local function explain(problem, frames)
  local printable, message = pcall(format.value, problem)
  if not printable then message = "an error that cannot be printed" end
  local lines = { message }
  for index, frame in ipairs(frames) do
    local named = index == 1 and message:find(frame .. ":", 1, true)
    if not named and frame ~= frames[index - 1] and not frame:find "^prompt:" then
      lines[#lines + 1] = "  at " .. frame
    end
  end
  return (table.concat(lines, "\n"):gsub("^prompt:1: ", ""))
end

---Calls `body`, prints any error after `prefix`, and returns the exit status.
---@param prefix string
---@param body function
---@param ... any
---@return integer
function guard.run(prefix, body, ...)
  local succeeded, problem, frames, interrupted = terminal.protect(body, ...)
  if succeeded then return 0 end
  io.stdout:flush()
  if interrupted then
    io.stderr:write "interrupted\n"
    return guard.INTERRUPTED
  end
  local usage = type(problem) == "table" and rawget(problem, "usage")
  io.stderr:write(prefix, usage or explain(problem, frames), "\n")
  return usage and guard.USAGE or guard.FAILURE
end

return guard
