-- LuaLS definitions of what is public, for editors.
local manual = require "dictum.help.manual"
local options = require "dictum.base.options"
local public = require "dictum.base.public"
local text = require "dictum.base.text"

local definitions = {}

local PREAMBLE = [[
---@meta dictum

---@class Matrix
---@operator add: Matrix
---@operator sub: Matrix
---@operator mul: Matrix
---@operator div: Matrix
---@operator unm: Matrix
---@operator len: integer
---@overload fun(rows: any, cols?: any): Matrix
local Matrix = {}
---@class Sparse: Matrix
local Sparse = {}
---@class Dictionary: Matrix
local Dictionary = {}
---@class Array: Matrix
---@overload fun(...: any): Array
local Array = {}
---@class Image: Array
local Image = {}
---@alias Grid table<string, integer>
---@alias Batch table<string, any>
---@alias Sample table<string, any>
---@alias Box {top: integer, left: integer, rows: integer, cols: integer}
---@alias CodedBatch table<string, any>
---@alias Framing table<string, any>
---@alias Scores table<string, any>
---@alias Term table<string, any>
---@alias Recipe table<string, any>
---@alias Predictor table<string, any>
---@alias Declarations table<string, table>
---@alias Progress {advance: function}
---@class Coder
---@field name string
---@field settings table<string, any>
---@overload fun(D: any, X: any): Sparse, Matrix, table
dictum = {}]]

local OPTION_TYPES = {
  count = "integer",
  natural = "integer",
  integer = "integer",
  number = "number",
  positive = "number",
  nonnegative = "number",
  fraction = "number",
  penalty = "number|Matrix",
  matrix = "Matrix|table",
  mask = "Matrix|table|boolean",
  grouping = "Matrix|table|integer",
}

---@param lines string[]
---@param page Page
---@param name string
---@param parameters string
local function declare(lines, page, name, parameters)
  local class = name:gsub("[.:]", "_") .. "_options"
  lines[#lines + 1] = "\n---" .. page.help
  for parameter in parameters:gmatch "[%w_?]+" do
    local typed = parameter:find "^options" and next(page.options)
    lines[#lines + 1] = ("---@param %s %s"):format(
      parameter:gsub("%?$", "") .. "?",
      typed and class or "any"
    )
  end
  for result in (page.usage[1]:match " %-> (.*)$" or ""):gsub("%b{}", "table"):gmatch "[^, ]+" do
    lines[#lines + 1] = "---@return " .. result
  end
  lines[#lines + 1] = ("function %s(%s) end"):format(name, (parameters:gsub("%?", "")))
  if next(page.options) then lines[#lines + 1] = "\n---@class " .. class end
  for _, key in ipairs(text.sorted_keys(page.options)) do
    local option = page.options[key]
    local kind = OPTION_TYPES[option.type]
      or option.type:find "|" and option.type:gsub("[^|]+", '"%0"')
      or option.type
    lines[#lines + 1] = ("---@field %s? %s # %s"):format(key, kind, option.help or "")
  end
end

---@return string
function definitions.text()
  local lines = { PREAMBLE }
  for _, name in ipairs(text.sorted_keys(public.library)) do
    if type(public.library[name]) == "table" then
      lines[#lines + 1] = ("dictum.%s = {}"):format(name)
    end
  end
  for _, class in ipairs {
    "CRF",
    "Dataset",
    "Model",
    "Comparison",
    "Batches",
    "Crops",
    "LabelledCrops",
  } do
    lines[#lines + 1] = ("---@class %s\n---@field [string] any\nlocal %s = {}"):format(class, class)
  end
  for _, page in ipairs(manual.pages()) do
    local name, parameters = page.usage[1]:match "^(%a+[.:][%w_.]+)%((.-)%)"
    if name and page.kind ~= "restorer" and not name:find "^recipe%." then
      declare(lines, page, name, parameters)
    end
    local short = name and name:match "^dictum%.([%w_]+)$"
    if page.method then
      declare(
        lines,
        options.merge(page, { options = {} }),
        "Matrix:" .. short,
        (parameters:gsub("^[^,]*,? ?", ""))
      )
    end
    if short and _G[short] == public.library[short] then
      lines[#lines + 1] = ("\n%s = %s"):format(short, name)
    end
  end
  return table.concat(lines, "\n") .. "\n\nreturn dictum"
end

return definitions
