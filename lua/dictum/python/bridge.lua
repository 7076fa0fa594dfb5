-- What Python can ask of the Lua state. It finds everything else by name.
local native = require "dictum.native"
local progress = require "dictum.base.progress"
local slack = require "dictum.base.slack"
local text = require "dictum.base.text"
local wire = require "dictum.python.wire"

local requests = {
  blank = native.blank,
  spread = native.spread,
  from_entries = native.from_entries,
  threads = native.threads,
  give_way = native.give_way,
}

---@param value any
---@param key any
---@return any
function requests.index(value, key)
  return (type(value) == "string" and require(value) or value)[key]
end

---@param source string
---@return function
function requests.load(source)
  local chunk, problem = load(source, "=(Python)", "t")
  return chunk or error(problem, 0)
end

---@param body function
---@param ... any
---@return any ...
function requests.call(body, ...)
  return body(...)
end

---@param released integer[]
---@param name string
---@param ... any
---@return string
local function answer(released, name, ...)
  for _, number in ipairs(released) do
    wire.held[number] = nil
  end
  return wire.encode(true, requests[name](...))
end

---@param ask fun(request: string): string
---@return fun(request: string): string
return function(ask)
  local forgotten = {}
  slack.keep()
  ---@param succeeded boolean
  ---@param ... any
  ---@return any ...
  local function results_of(succeeded, ...)
    if not succeeded then error(..., 0) end
    return ...
  end
  ---@param ... any
  ---@return any ...
  local function python(...)
    local released = forgotten
    forgotten = {}
    return results_of(wire.decode(ask(wire.encode(released, ...))))
  end
  local Reference = {
    __gc = function(reference)
      forgotten[#forgotten + 1] = reference.number
    end,
  }
  wire.function_of = function(number)
    local reference = setmetatable({ number = number }, Reference)
    return function(...)
      return python("call", reference.number, ...)
    end
  end
  progress.hidden = true
  progress.listener = function(message)
    python("report", message)
  end
  rawset(_G, "print", function(...)
    local words = table.pack(...)
    for index = 1, words.n do
      words[index] = tostring(words[index])
    end
    python("print", table.concat(words, "\t"))
  end)
  return function(request)
    local succeeded, result = xpcall(answer, text.located, wire.decode(request))
    if forgotten[1] then python "forget" end
    return succeeded and result or wire.encode(false, tostring(result))
  end
end
