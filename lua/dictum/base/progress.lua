-- Progress and notes on stderr. Progress shows only on a terminal, once a job has taken a while.
local native = require "dictum.native"
local text = require "dictum.base.text"

---A `listener` gets the notes in place of stderr.
local progress = { silent = false, hidden = false }

local QUIET_SECONDS, REDRAW_SECONDS, BAR_WIDTH = 0.3, 0.1, 20
local on_terminal = native.is_terminal(2)
local drawn = false

local function erase()
  if drawn then io.stderr:write "\r\27[K" end
  drawn = false
end

---@param seconds number
---@return string
local function duration(seconds)
  local whole = math.ceil(seconds)
  if whole < 60 then return whole .. " s" end
  if whole < 3600 then return ("%d min %d s"):format(whole // 60, whole % 60) end
  return ("%d h %d min"):format(whole // 3600, whole % 3600 // 60)
end

---@class Progress
---@field package title string
---@field package total integer
---@field package done integer
---@field package started number
---@field package next_draw number
local Progress = { __close = erase }
Progress.__index = Progress

---Counts one more piece of the job as done.
function Progress:advance()
  self.done = self.done + 1
  local now = native.clock()
  if not on_terminal or progress.hidden or now < self.next_draw then return end
  self.next_draw = now + REDRAW_SECONDS
  local left = (now - self.started) * (self.total - self.done) / self.done
  local filled = BAR_WIDTH * self.done // math.max(self.done, self.total)
  local bar = ("#"):rep(filled) .. ("."):rep(BAR_WIDTH - filled)
  local line = "\r%s [%s] %d/%d, %s left\27[K"
  io.stderr:write(line:format(self.title, bar, self.done, self.total, duration(left)))
  drawn = true
end

---A bar for a job of `total` pieces, whose method `advance` counts one as done. Hold it in a
---`<close>` variable, which erases it. It shows only on a terminal, once the job has taken a while.
---@param title string
---@param total integer
---@return Progress
function progress.start(title, total)
  local now = native.clock()
  local bar = { title = title, total = total, done = 0, started = now }
  bar.next_draw = now + QUIET_SECONDS
  return setmetatable(bar, Progress)
end

---@param bar Progress
---@param left integer the pieces that are not yet counted as done
function progress.expect(bar, left)
  bar.total = bar.done + left
end

---Tells the user something on stderr, in the manner of `string.format`. Of several ranks, only the
---first does.
---@param format string
---@param ... any
function progress.note(format, ...)
  if not progress.silent then progress.report(format, ...) end
end

---A note that even a `silent` rank makes.
---@param format string
---@param ... any
function progress.report(format, ...)
  if progress.listener then
    progress.listener(format:format(...))
    return
  end
  erase()
  io.stderr:write(format:format(...):gsub("[^\n]+", text.printable) .. "\n")
end

return progress
