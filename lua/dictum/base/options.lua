-- Options are declared once. Checking, `--set` and the reference manual all read the declaration.
local native = require "dictum.native"
local text = require "dictum.base.text"

---@class Declaration
---@field type string a key of `kinds` below, or choices such as "ksvd|mod"
---@field default? any
---@field help? string
---@field role? string what training uses a recipe's option for: see training/roles.lua
---@field replaces? string an option that loses its default when this one is given
---@field most? integer the limit of a count
---@field synonyms? table<any, any> other values that are taken, each with the one that it stands for

---@alias Declarations table<string, Declaration>

local options = {}

---@param accepts fun(value: number): boolean
---@param whole? boolean
---@return fun(value: any): number?
local function number(accepts, whole)
  return function(value)
    if type(value) ~= "number" or value ~= value or math.abs(value) == math.huge then return nil end
    if not accepts(value) then return nil end
    if whole then return math.tointeger(value) end
    return value
  end
end

---@param ... string
---@return fun(value: any): any
local function of_type(...)
  local wanted = { ... }
  return function(value)
    for _, name in ipairs(wanted) do
      if type(value) == name then return value end
    end
    return nil
  end
end

local nonnegative = number(function(value)
  return value >= 0
end)

---A Matrix of one entry stands for its number, and a traced value stays as it is.
---@param value any
---@return any
local function penalty(value)
  local plain = native.untrace(value)
  local size = nonnegative(native.type(plain) == "Matrix" and #plain == 1 and plain:get(1) or plain)
  return size and native.type(value) == "Traced" and value or size
end

-- stylua: ignore
---Each type: its description, and a function that gives the accepted value or nil.
---@type table<string, {[1]: string, [2]: fun(value: any): any}>
local kinds = {
  count = { "a whole number, at least 1", number(function(v) return v >= 1 end, true) },
  natural = { "a whole number, at least 0", number(function(v) return v >= 0 end, true) },
  integer = { "a whole number", number(function() return true end, true) },
  number = { "a finite number", number(function() return true end) },
  positive = { "a number above 0", number(function(v) return v > 0 end) },
  nonnegative = { "a number, at least 0", nonnegative },
  penalty = { "a number, at least 0", penalty },
  fraction = { "a number from 0 to 1", number(function(v) return v >= 0 and v <= 1 end) },
  boolean = { "true or false", of_type "boolean" },
  string = { "a string", of_type "string" },
  matrix = { "a Matrix", of_type("userdata", "table") },
  mask = { "a Matrix, or true", of_type("userdata", "table", "boolean") },
  grouping = { "a Matrix, or a whole number", of_type("userdata", "table", "number") },
  table = { "a table", of_type "table" },
  ["function"] = { "a function", of_type "function" },
  any = { "any value", function(value) return value end },
}

local truth = { ["true"] = true, yes = true, on = true, ["1"] = true }
local falsehood = { ["false"] = true, no = true, off = true, ["0"] = true }

---@param kind string
---@return string[]? choices
local function choices_of(kind)
  if not kind:find "|" then return nil end
  local choices = {}
  for choice in kind:gmatch "[^|]+" do
    choices[#choices + 1] = choice
  end
  return choices
end

---The value that text from a command line stands for, or the text itself.
---@param kind string
---@param word string
---@return any
local function parse(kind, word)
  if kind == "boolean" or kind == "mask" then
    if falsehood[word:lower()] then return false end
    return truth[word:lower()] or word
  end
  if kind == "string" or choices_of(kind) then return word end
  return tonumber(word) or word
end

---Checks one option or argument against a type.
---@param name string
---@param kind string
---@param value any
---@return any
function options.accept(name, kind, value)
  local choices = choices_of(kind)
  if choices then
    for _, choice in ipairs(choices) do
      if value == choice then return value end
    end
    text.unknown(name, value, choices)
  end
  local accepted = kinds[kind][2](value)
  if accepted == nil then
    text.fail("%s must be %s, not %s", name, kinds[kind][1], text.describe(value))
  end
  return accepted
end

---@param name string
---@param declaration Declaration
---@param value any
---@return any
local function accept_declared(name, declaration, value)
  local synonyms, most = declaration.synonyms, declaration.most
  if most and type(value) == "number" and value > most then
    text.fail("%s is %.0f, and the limit is %d", name, value, most)
  end
  return options.accept(
    name,
    declaration.type,
    synonyms and synonyms[tonumber(value) or value] or value
  )
end

---Declares an option of a native operation, whose default is text.
---@param kind string
---@param default string?
---@param help string
---@return Declaration
function options.from_text(kind, default, help)
  return { type = kind, default = default and parse(kind, default), help = help }
end

---Completes what a user declared: a bare value is a default, and a default implies its type. A
---coder implies its role too.
---@param declared? table<string, any>
---@return Declarations
function options.declare(declared)
  local declarations = {}
  for name, entry in pairs(declared or {}) do
    if type(name) ~= "string" then
      text.fail "options are declared by name, as in {margin = {default = 1}}"
    end
    if type(entry) ~= "table" or native.type(entry) == "Coder" then entry = { default = entry } end
    if native.type(entry.default) == "Coder" then
      entry = options.merge({ type = "any", role = "coder" }, entry)
    end
    local kind = entry.type or kinds[type(entry.default)] and type(entry.default) or "any"
    if not kinds[kind] and not choices_of(kind) then
      text.unknown("type of option", kind, text.sorted_keys(kinds))
    end
    if entry.default ~= nil then options.accept("the default of " .. name, kind, entry.default) end
    declarations[name] = {
      type = kind,
      default = entry.default,
      help = entry.help,
      role = entry.role,
      synonyms = entry.synonyms,
      replaces = entry.replaces,
      most = entry.most,
    }
  end
  return declarations
end

---The entries of several tables in a new one; later ones win, and nil is passed over. It joins sets
---of options, and changes a declaration, as in `merge(declaration, {default = 2})`.
---@param ... table?
---@return table
function options.merge(...)
  local merged = {}
  for index = 1, select("#", ...) do
    local part = select(index, ...) or {}
    if type(part) ~= "table" then
      text.fail("merge: argument %d must be a table, not %s", index, text.describe(part))
    end
    for name, value in pairs(part) do
      merged[name] = value
    end
  end
  return merged
end

---The given options, checked, with defaults for the rest.
---@param declarations Declarations
---@param given? table
---@return table<string, any>
function options.check(declarations, given)
  if given ~= nil and type(given) ~= "table" then
    text.fail("the options must be a table, not %s", text.describe(given))
  end
  local checked = {}
  for name, declaration in pairs(declarations) do
    checked[name] = declaration.default
  end
  for name, value in pairs(given or {}) do
    if type(name) ~= "string" then text.fail "options need names, as in {name = value}" end
    if not declarations[name] then text.unknown("option", name, text.sorted_keys(declarations)) end
    checked[name] = accept_declared(name, declarations[name], value)
    local replaced = declarations[name].replaces
    if replaced and assert(given)[replaced] == nil then checked[replaced] = nil end
  end
  return checked
end

---Reads `key=value` words into a table of checked options, without defaults.
---@param declarations Declarations
---@param settings string[]
---@return table<string, any>
function options.from_settings(declarations, settings)
  local given = {}
  for _, setting in ipairs(settings) do
    local name, word = setting:match "^%s*([^=]-)%s*=%s*(.-)%s*$"
    if not name then text.fail("a setting is key=value, not %s", text.describe(setting)) end
    if not declarations[name] then text.unknown("option", name, text.sorted_keys(declarations)) end
    local kind = declarations[name].type
    local is_path = kind == "matrix" or kind == "mask" and parse(kind, word) == word
    given[name] = is_path and word or accept_declared(name, declarations[name], parse(kind, word))
  end
  return given
end

---Those of the `values` whose names `declarations` has.
---@param declarations Declarations
---@param values table<string, any>
---@return table<string, any>
function options.pick(declarations, values)
  local picked = {}
  for name in pairs(options.accept("pick: the declarations", "table", declarations)) do
    picked[name] = values[name]
  end
  return picked
end

---Options as a model keeps them. Code is never saved: a function becomes a word, and a term or a
---coder its name and settings.
---@param value any
---@return any
function options.recorded(value)
  if type(value) == "function" then return "(function)" end
  if type(value) ~= "table" then return value end
  if type(value.loss) == "function" then
    value = options.merge(value.settings, { term = value.name or "custom", weight = value.weight })
  end
  if getmetatable(value) then
    return native.type(value) == "Coder" and tostring(value) or text.describe(value)
  end
  local kept, list = {}, #value == #text.sorted_keys(value)
  for key, item in pairs(value) do
    kept[list and key or tostring(key)] = options.recorded(item)
  end
  return kept
end

return options
