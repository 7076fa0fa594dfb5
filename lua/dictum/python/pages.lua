-- The public functions as Python sees them: their parameters, their help, and their type stubs.
local help = require "dictum.help"
local manual = require "dictum.help.manual"
local native = require "dictum.native"
local text = require "dictum.base.text"

local pages = {}

local RESERVED = " and as class def del from global import in is lambda pass with "
local OF_THE_PROMPT = { who = true, save_workspace = true, load_workspace = true }
local OPTION_TYPES = {
  count = "int",
  natural = "int",
  integer = "int",
  number = "float",
  positive = "float",
  nonnegative = "float",
  fraction = "float",
  boolean = "bool",
  string = "str",
  ["function"] = "Callable[..., Any]",
}
local RESULT_TYPES = {
  Matrix = "Array",
  Array = "Array",
  Image = "Array",
  Dictionary = "Array",
  number = "float",
  integer = "int",
  boolean = "bool",
  string = "str",
}

---The names of the parameters, if there is one way to call it.
---@param page Page
---@return string[]?
local function parameters_of(page)
  local list, names = page.usage[1]:match "%((.-)%)", {}
  for name in list:gmatch "[%w_]+" do
    names[#names + 1] = name
  end
  return not page.usage[2] and not list:find "%.%.%." and names or nil
end

---@return table<string, Page> by the name within `dictum`
local function functions()
  local found = {}
  for _, page in ipairs(manual.pages()) do
    local name = page.usage[1]:match "^dictum%.([%w_.]+)%("
    if name and page.kind ~= "restorer" and not OF_THE_PROMPT[name] then found[name] = page end
  end
  return found
end

---The documented methods of a value, and a model's fields.
---@param value any
---@return string[]
function pages.members(value)
  local kind = native.type(value)
  local names = kind == "Model" and text.sorted_keys(value) or {}
  for _, page in ipairs(manual.pages()) do
    names[#names + 1] = page.name:match("^" .. (kind == "Traced" and "Matrix" or kind) .. ":(.*)")
  end
  return names
end

---@return string[]
function pages.names()
  return text.sorted_keys(functions())
end

---@param name string
---@return string help
---@return integer before how many arguments come before the options
---@return boolean borrows it is a native coder, which only reads its arguments
function pages.describe(name)
  local page = functions()[name]
  local parameters = parameters_of(page) or {}
  return help.render(page),
    parameters[#parameters] == "options" and #parameters - 1 or 0,
    not page.module and page.usage[1]:find "%(D, X,.* %-> Sparse" ~= nil
end

---@param name string
---@return string
local function identifier(name)
  return RESERVED:find(" " .. name .. " ", 1, true) and name .. "_" or name
end

---@param page Page
---@return string
local function result_of(page)
  local results = {}
  for result in
    (page.usage[1]:match " %-> (.*)$" or ""):gsub("%b{}", "table"):gsub("%b<>", ""):gmatch "[^, ]+"
  do
    results[#results + 1] = RESULT_TYPES[result] or "Any"
  end
  if page.usage[2] or page.usage[1]:find " %-> .*[?.]" or page.kind then return "Any" end
  return results[2] and ("tuple[%s]"):format(table.concat(results, ", ")) or results[1] or "None"
end

---@param name string
---@param page Page
---@return string
local function stub(name, page)
  local words, parameters = {}, parameters_of(page)
  for index, parameter in ipairs(parameters or {}) do
    words[index] = parameter ~= "options"
        and ("%s: Any = ..."):format(
          page.options[parameter] and "_" .. parameter or identifier(parameter)
        )
      or nil
  end
  words[#words + 1] = not parameters and "*arguments: Any" or words[1] and "/, *" or "*"
  for _, key in ipairs(text.sorted_keys(page.options)) do
    local kind = page.options[key].type
    kind = OPTION_TYPES[kind]
      or kind:find "|" and ("Literal[%s]"):format(kind:gsub("[^|]+", '"%0"'):gsub("|", ", "))
      or "Any"
    words[#words + 1] = ("%s: %s = ..."):format(identifier(key), kind)
  end
  words[#words + 1] = "sparse: bool = ..., **options: Any"
  return ('def %s(%s) -> %s:\n    r"""%s\n    """'):format(
    name,
    table.concat(words, ", "),
    result_of(page),
    (help.render(page):gsub("\n", "\n    "))
  )
end

---The text of dictum/lua.pyi.
---@return string
function pages.stubs()
  local all, lines, groups =
    functions(), {
      "from typing import Any, Callable, Literal\n\nfrom numpy.typing import NDArray\n\nArray = NDArray[Any]",
      "def run(source: str, /, *arguments: Any, sparse: bool = ...) -> Any: ...",
    }, {}
  for _, name in ipairs(text.sorted_keys(all)) do
    local group, short = name:match "^(.*)%.(.*)$"
    lines[#lines + 1] = group and not groups[group] and ("class %s:"):format(group) or nil
    groups[group or ""] = true
    lines[#lines + 1] = group
        and "    @staticmethod\n    " .. stub(short, all[name]):gsub("\n", "\n    ")
      or stub(name, all[name])
  end
  return table.concat(lines, "\n\n") .. "\n"
end

return pages
