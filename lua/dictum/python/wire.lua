-- Values as bytes, to and from src/python/dictum/_wire.py. Each starts with a letter:
--
--   n, t, f   nil, true, false          i, d, s   an integer, a float, a string
--   l, m      a count, and that many items or pairs
--   h         the number under which a value is held here for Python; on the way out, with its type
--   a         the same for an array, with its dtype, sides and addresses
--   b         the sides, dtype and address of a matrix that Python lends
--   p         the number of a function of Python's
local native = require "dictum.native"

local wire = {}

local MOST_DEPTH = 32
local ARRAYS = { Matrix = true, Array = true, Image = true, Dictionary = true, Sparse = true }

---What Python still refers to.
---@type table<integer, any>
wire.held = {}
local last_held = 0

---Set by the bridge: the function that stands for one of Python's.
---@type fun(number: integer): function
wire.function_of = error

---@param value any
---@param parts string[]
---@param above table<table, boolean> the tables that it lies in
---@param depth integer
local function put(value, parts, above, depth)
  local kind = native.type(value)
  if kind == "nil" or kind == "boolean" then
    parts[#parts + 1] = value == nil and "n" or value and "t" or "f"
  elseif kind == "number" then
    parts[#parts + 1] = math.type(value) == "integer" and ("<c1j"):pack("i", value)
      or ("<c1d"):pack("d", value)
  elseif kind == "string" then
    parts[#parts + 1] = ("<c1s8"):pack("s", value)
  elseif
    kind == "table"
    and depth < MOST_DEPTH
    and not above[value]
    and not (getmetatable(value) or {}).__index
  then
    local keys, is_list = {}, true
    for key in pairs(value) do
      keys[#keys + 1] = key
    end
    for index in ipairs(keys) do
      is_list = is_list and value[index] ~= nil
    end
    above[value], parts[#parts + 1] = true, ("<c1j"):pack(is_list and "l" or "m", #keys)
    for index, key in ipairs(keys) do
      if not is_list then put(key, parts, above, MOST_DEPTH) end
      put(value[is_list and index or key], parts, above, depth + 1)
    end
    above[value] = nil
  else
    last_held = last_held + 1
    wire.held[last_held], parts[#parts + 1] =
      value, ("<c1js8"):pack(ARRAYS[kind] and "a" or "h", last_held, kind)
    if ARRAYS[kind] then
      put({ value:dtype(), { value:shape() }, native.addresses(value) }, parts, above, 0)
    end
  end
end

---@param ... any
---@return string bytes of the list of them
function wire.encode(...)
  local values = table.pack(...)
  local parts = { ("<c1j"):pack("l", values.n) }
  for index = 1, values.n do
    put(values[index], parts, {}, 0)
  end
  return table.concat(parts)
end

local FORMS = { i = "<j", d = "<d", s = "<s8" }

---@param bytes string
---@param at integer
---@return any value
---@return integer after
local function take(bytes, at)
  local letter = bytes:sub(at, at)
  if letter == "n" then return nil, at + 1 end
  if letter == "t" or letter == "f" then return letter == "t", at + 1 end
  if letter == "b" then
    local facts, after = take(bytes, at + 1)
    return native.borrow(table.unpack(facts)), after
  end
  local value, after = (FORMS[letter] or "<j"):unpack(bytes, at + 1)
  if FORMS[letter] then return value, after end
  if letter == "h" then return wire.held[value], after end
  if letter == "p" then return wire.function_of(value), after end
  local items = {}
  for index = 1, value do
    local key = index
    if letter == "m" then
      key, after = take(bytes, after)
    end
    items[key], after = take(bytes, after)
  end
  return items, after
end

---@param bytes string of a list
---@return any ...
function wire.decode(bytes)
  return table.unpack(take(bytes, 1), 1, (("<j"):unpack(bytes, 2)))
end

return wire
