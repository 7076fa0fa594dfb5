-- The rows of a comparison: their names, and the grid of settings that lists of values in one stand for.
local catalogue = require "dictum.base.catalogue"
local loader = require "dictum.training.recipe_loader"
local native = require "dictum.native"
local objective = require "dictum.optim.objective"
local options = require "dictum.base.options"
local paths = require "dictum.base.paths"
local text = require "dictum.base.text"

---@class Contender
---@field name string
---@field recipe Recipe
---@field given table<string, any>
---@field stem? string its name without the lists
---@field vague? boolean the name does not tell it from others
---@field lists? table<string, any> for options that take tables themselves
---@field settings? table<string, any> of a point of a grid, by the name of each axis

---@alias GridAxis {name: string, values: any[], set: fun(given: table, value: any)}

local sweep = {}

local MOST_POINTS = 1024
local TAKES_TABLES = { any = true, table = true, matrix = true, mask = true, grouping = true }

---The values to try, if that is what an option was given.
---@param declaration? Declaration
---@param value any
---@return any[]?
local function list_in(declaration, value)
  if not declaration or TAKES_TABLES[declaration.type] then return nil end
  if native.type(value) == "Matrix" and #value > 1 then return value:tolist() end
  return native.type(value) == "table" and value[1] ~= nil and value or nil
end

---A value in a name. A list is joined by "+", and what has no spelling is "custom".
---@param value any
---@param joint? string in place of that
---@return string
function sweep.spell(value, joint)
  local kind = native.type(value)
  if
    kind == "Coder"
    or type(value) ~= "table" and type(value) ~= "function" and type(value) ~= "userdata"
  then
    return tostring(value)
  end
  if kind ~= "table" then return "custom" end
  if not value[1] then return value.name or "custom" end
  local parts, own = {}, {}
  for index, item in ipairs(value) do
    parts[index] = sweep.spell(item)
  end
  for _, key in ipairs(text.sorted_keys(value)) do
    own[#own + 1] = type(key) == "string"
        and type(value[key]) ~= "table"
        and key .. "=" .. sweep.spell(value[key])
      or nil
  end
  return table.concat(parts, joint or "+")
    .. (own[1] and ("(%s)"):format(table.concat(own, ",")) or "")
end

---@param stem string
---@param words string[]
---@return string
local function with_words(stem, words)
  return words[1] and stem .. (stem:find ":[%w_.]+=" and "," or ":") .. table.concat(words, ",")
    or stem
end

---As `options.from_settings`, but "key=1,2" gives a list.
---@param declarations Declarations
---@param words string[]
---@return table<string, any>
function sweep.from_settings(declarations, words)
  local given = {}
  for _, word in ipairs(words) do
    local name, values = word:match "^%s*([^=]-)%s*=(.*,.*)$"
    local kind = declarations[name] and declarations[name].type
    if kind and kind ~= "string" and not TAKES_TABLES[kind] then
      given[name] = {}
      for value in values:gmatch "[^,]+" do
        table.insert(
          given[name],
          options.from_settings(declarations, { name .. "=" .. value })[name]
        )
      end
    else
      given = options.merge(given, options.from_settings(declarations, { word }))
    end
  end
  return given
end

---Takes "a+b" as a list of terms, and moves each "term.option" into that term's entry.
---@param recipe Recipe
---@param given table<string, any>
local function settle_terms(recipe, given)
  local listed = given.terms or recipe.options.terms and recipe.options.terms.default
  if type(listed) == "string" and listed:find "+" and not paths.exists(listed) then
    given.terms = {}
    for name in listed:gmatch "[^+]+" do
      table.insert(given.terms, name)
    end
    listed = given.terms
  end
  for _, key in ipairs(listed and text.sorted_keys(given) or {}) do
    local name, option = tostring(key):match "^(.+)%.([%w_]+)$"
    listed = (type(listed) ~= "table" or listed.loss or listed.weight) and { listed }
      or options.merge(listed)
    for index, entry in ipairs(name and listed or {}) do
      local source, own = catalogue.unwrap(entry, "loss")
      if objective.term(source).name == name then
        listed[index], given[key], given.terms =
          options.merge(own, { source, [option] = given[key] }), nil, listed
      end
    end
  end
end

---The words of a row that are for its terms, whose types are not known yet.
---@param word string
---@return any
local function term_value(word)
  local values = {}
  for value in word:gmatch "[^,]+" do
    values[#values + 1] = tonumber(value) or value ~= "false" and (value == "true" or value)
  end
  return #values > 1 and values or values[1]
end

---@param row string
---@return Contender
local function read_text(row)
  local source, settings = row:match "^([^=]-):([%w_.]+=.*)$"
  local recipe, words, fixed = loader.recipe(source or row), {}, {}
  for word in (settings or ""):gmatch "[^,]+" do
    local continues = words[1] and not word:find "="
    words[#words + (continues and 0 or 1)] = continues and words[#words] .. "," .. word or word
  end
  local given, lists = {}, nil
  for _, word in ipairs(words) do
    local key, value = word:match "^%s*([^=]-)%s*=(.*)$"
    if recipe.options.terms and key == "terms" and value:find "," then
      lists = { terms = term_value(value) }
    elseif recipe.options.terms and key and key:find "%." then
      given[key] = term_value(value)
    else
      given = options.merge(
        given,
        text.within(row, sweep.from_settings, loader.declarations(recipe), { word })
      )
    end
    fixed[#fixed + 1] = given[key] ~= nil and type(given[key]) ~= "table" and word or nil
  end
  return {
    name = row,
    stem = with_words(source or row, fixed),
    recipe = recipe,
    given = given,
    lists = lists,
  }
end

---A row is "recipe", "recipe:key=value,...", a recipe, or `{recipe, key = value, ...}`.
---@param row any
---@return Contender
function sweep.contender(row)
  if type(row) == "string" then return read_text(row) end
  local source, given = catalogue.unwrap(row)
  local recipe, own, words, fixed, vague = loader.recipe(source), {}, {}, {}, false
  local declarations = loader.declarations(recipe)
  for key, kind in pairs { name = "string", sweep = "table" } do
    if given[key] ~= nil and not declarations[key] then
      own[key], given[key] = options.accept(recipe.name .. ": " .. key, kind, given[key]), nil
    end
  end
  for index, key in ipairs(text.sorted_keys(given)) do
    local list = list_in(declarations[key], given[key])
    words[index] = key .. "=" .. (list and sweep.spell(list, ",") or sweep.spell(given[key]))
    fixed[#fixed + 1] = not list and words[index] or nil
    vague = vague
      or type(given[key]) == "function"
      or native.type(given[key]) == "table"
      or type(given[key]) == "userdata"
  end
  return {
    name = own.name or with_words(recipe.name, words),
    stem = own.name or with_words(recipe.name, fixed),
    vague = not own.name and (vague or own.sweep ~= nil),
    lists = own.sweep,
    recipe = recipe,
    given = given,
  }
end

---Adds an axis for each list among the weights and options of the terms.
---@param axes GridAxis[]
---@param given table<string, any>
local function add_term_axes(axes, given)
  if native.type(given.terms) ~= "table" or given.terms.loss then return end
  if given.terms.weight then given.terms = { given.terms } end
  for index, entry in ipairs(given.terms) do
    local source, own = catalogue.unwrap(entry, "loss")
    local term = next(own) and objective.term(source)
    for _, key in ipairs(text.sorted_keys(own)) do
      local values =
        list_in(key == "weight" and { type = "number" } or assert(term).options[key], own[key])
      axes[#axes + 1] = values
        and {
          name = ("%s.%s"):format(
            assert(term).name == "custom" and "term " .. index or assert(term).name,
            key
          ),
          values = values,
          set = function(point, value)
            point.terms = options.merge(
              point.terms,
              { [index] = options.merge(point.terms[index], { [key] = value }) }
            )
          end,
        }
    end
  end
end

---@param contender Contender
---@return GridAxis[]
local function axes_of(contender)
  local axes, declarations, lists = {}, loader.declarations(contender.recipe), contender.lists or {}
  for _, key in ipairs(text.sorted_keys(options.merge(contender.given, lists))) do
    local values = lists[key] ~= nil
        and (list_in({ type = "number" }, lists[key]) or text.fail(
          "sweep: %s must be a list of values",
          key
        ))
      or list_in(declarations[key], contender.given[key])
    axes[#axes + 1] = values
      and (declarations[key] or contender.given[key] ~= nil or not tostring(key):find "%.")
      and {
        name = key,
        values = values,
        set = function(point, value)
          point[key] = value
        end,
      }
  end
  if declarations.terms and not lists.terms then add_term_axes(axes, contender.given) end
  return axes
end

---A contender for each combination of the listed values, or nil if there are no lists.
---@param contender Contender
---@return Contender[]?
function sweep.grid(contender)
  for key, values in pairs(contender.lists or {}) do
    if tostring(key):find "%." then contender.given[key] = values end
  end
  settle_terms(contender.recipe, contender.given)
  local axes, count, points = axes_of(contender), 1.0, {}
  for _, axis in ipairs(axes) do
    count = count * #axis.values
  end
  if count > MOST_POINTS then
    text.fail("its lists give %.0f settings, and the limit is %d", count, MOST_POINTS)
  end
  for place = 0, axes[1] and count - 1 or -1 do
    local point, words, stride =
      {
        recipe = contender.recipe,
        given = options.merge(contender.given),
        settings = {},
        vague = true,
      }, {}, count
    for index, axis in ipairs(axes) do
      stride = stride // #axis.values
      local value = axis.values[place // stride % #axis.values + 1]
      axis.set(point.given, value)
      local is_plain = type(value) == "number" or type(value) == "boolean"
      point.settings[axis.name] = not is_plain and sweep.spell(value) or value
      words[index] = axis.name .. "=" .. sweep.spell(value)
    end
    settle_terms(point.recipe, point.given)
    point.name = with_words(contender.stem or contender.name, words)
    points[#points + 1] = point
  end
  return points[1] and points
end

return sweep
