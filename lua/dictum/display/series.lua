-- What `plot` draws of numbers, of a model's history or of a comparison.
local comparison = require "dictum.training.comparison"
local native = require "dictum.native"
local options = require "dictum.base.options"
local text = require "dictum.base.text"

---@alias Series {x: Matrix, y: Matrix, errors: Matrix?, name: string?}

local series = {}

local MOST_SERIES, MOST_BINS = 1024, 1000
local OF_TERMS = { value = true, gradient_norm = true, weight = true }

---Series run along the longer side.
---@param values any
---@return Matrix
local function as_rows(values)
  local matrix = native.matrix(values)
  if #matrix == 0 then text.fail "there is nothing to plot" end
  return matrix:shape(1) > matrix:shape(2) and matrix:t() or matrix
end

---@param values Matrix
---@param bins integer
---@param all Matrix
---@return Series
local function histogram(values, bins, all)
  all = native.real_matrix(all(all:isfinite()), "the values")
  local low, width = all:min(), all:max() > all:min() and (all:max() - all:min()) / bins or 1
  local offsets = (values(values:isfinite()) - low) / width
  local places, counts = offsets:floor():clip(0, bins - 1):unique()
  local heights = native.zeros(1, bins)
  heights:set(places + 1, counts)
  return { x = low + width * (native.range(1, bins) - 0.5), y = heights }
end

---A field of the history, or a series for each term that has it.
---@param model Model
---@param field string
---@return Series[]
local function of_model(model, field)
  local first = model.history[1] or text.fail("%s took no steps, so it has no curve", model.recipe)
  local terms, list = type(first.terms) == "table" and first.terms or {}, {}
  local fields = options.merge(next(terms) and OF_TERMS, first)
  fields.terms = not next(terms) and fields.terms or nil
  local of_terms = (fields[field] or text.unknown("field", field, text.sorted_keys(fields))) == true
  for index, name in ipairs(of_terms and text.sorted_keys(terms) or { false }) do
    local values = {}
    for iteration, record in ipairs(model.history) do
      values[iteration] = (name and (record.terms or {})[name] or record)[field] or (0 / 0)
    end
    list[index] = { x = native.range(1, #values), y = native.matrix(values), name = name or nil }
  end
  return list
end

---The first setting of a point of a sweep that is a number.
---@param row table
---@return string?
local function numeric_axis(row)
  for _, key in ipairs(text.sorted_keys(row.settings or {})) do
    if type(row.settings[key]) == "number" then return key end
  end
  return nil
end

---The points of the sweeps along one setting, with a curve for each combination of the others.
---@param rows table[]
---@param against? string
---@return table[] curves lists of rows, each with its `name`
local function curves_of(rows, against)
  local curves, by_name = {}, {}
  for _, row in ipairs(rows) do
    if type((row.settings or {})[against]) == "number" then
      local words = {}
      for _, key in ipairs(text.sorted_keys(row.settings)) do
        words[#words + 1] = key ~= against and key .. "=" .. tostring(row.settings[key]) or nil
      end
      local name = table.concat({ row.sweep, table.unpack(words) }, " ")
      if not by_name[name] then
        by_name[name] = { name = name }
        curves[#curves + 1] = by_name[name]
      end
      table.insert(by_name[name], row)
    end
  end
  return curves
end

---@param result Comparison
---@param settings table<string, any>
---@param given table<string, any>
---@return Series[]
local function of_comparison(result, settings, given)
  local key, against, rows =
    given.field or comparison.by(result), settings.against, comparison.rows(result, true)
  if not rows[1].spread[key] then text.unknown("field", key, text.sorted_keys(rows[1].spread)) end
  local column = comparison.scores[key]
  for _, row in ipairs(rows) do
    against = against or numeric_axis(row)
  end
  local curves, scale = given.kind ~= "bar" and curves_of(rows, against) or {}, column.scale or 100
  if settings.against and given.kind ~= "bar" and not curves[1] then
    text.fail("no sweep has numbers for %s", text.describe(against))
  end
  local swept, list, names = curves[1] ~= nil, {}, {}
  for index, curve in ipairs(swept and curves or { comparison.rows(result) }) do
    local x, y, errors = {}, {}, {}
    for place, row in ipairs(curve) do
      x[place], y[place], errors[place], names[place] =
        swept and row.settings[against] or place, row[key], row.spread[key], row.name
    end
    local order = native.argsort(x)
    list[index] = {
      x = native.matrix(x)(order),
      y = scale * native.matrix(y)(order),
      errors = curve[1].runs > 1 and scale * native.matrix(errors)(order) or nil,
      name = curves[2] and curves[index].name,
    }
  end
  settings.ylabel = settings.ylabel or column[2] .. (column.scale and "" or " (%)")
  settings.kind = given.kind or swept and "line" or "scatter"
  settings.xlabel, settings.xticks =
    settings.xlabel or swept and against or nil, settings.xticks or not swept and names or nil
  settings.markers = given.markers ~= false
  if
    swept
    and given.log == nil
    and list[1].x:min() > 0
    and list[1].x:max() >= 50 * list[1].x:min()
  then
    settings.log = "x"
  end
  return list
end

---@param y Matrix
---@param errors any
---@return Matrix
local function errors_like(y, errors)
  errors = native.matrix(errors)
  local rows, cols = errors:shape()
  if rows ~= y:shape(1) and rows == y:shape(2) and cols == y:shape(1) then errors = errors:t() end
  if #errors > 1 and (errors:shape(1) ~= y:shape(1) or errors:shape(2) ~= y:shape(2)) then
    text.fail("the errors are %dx%d but y is %dx%d", rows, cols, y:shape())
  end
  return errors + native.zeros(y:shape())
end

---@param x any
---@param y any
---@param settings table<string, any>
---@return Series[]
local function of_numbers(x, y, settings)
  x = x and as_rows(x)
  local given = native.matrix(y)
  local fits = x and #given > 0 and given:shape(2) == x:shape(2)
  -- The codes along a path have a row for each atom, and most of those stay 0.
  local is_path = fits
    and assert(x):shape(1) == 1
    and native.type(y) == "Sparse"
    and given:any()
    and not settings.legend
  local named = not x and settings.xticks and #settings.xticks == given:shape(2)
  y = is_path and given:rows(given:nnz(2):find()) or (fits or named) and given or as_rows(given)
  x = x or native.range(1, y:shape(2))
  if x:shape(2) ~= y:shape(2) or x:shape(1) ~= 1 and x:shape(1) ~= y:shape(1) then
    text.fail("x is %dx%d but y is %dx%d", x:shape(1), x:shape(2), y:shape())
  end
  if y:shape(1) > MOST_SERIES then
    text.fail(
      "that is %d series, and the limit is %d; `show` draws a matrix",
      y:shape(1),
      MOST_SERIES
    )
  end
  local list, errors = {}, settings.errors and errors_like(y, settings.errors)
  for index = 1, y:shape(1) do
    list[index] = settings.kind == "histogram"
        and histogram(y:row(index), math.min(settings.bins, MOST_BINS), y)
      or {
        x = x:row(math.min(index, x:shape(1))),
        y = y:row(index),
        errors = errors and errors:row(index),
      }
  end
  return list
end

---It fills in the settings that follow from the data, such as labels.
---@param x any
---@param y any
---@param settings table<string, any>
---@param given table<string, any> those that the user set
---@return Series[]
function series.of(x, y, settings, given)
  local kind = native.type(y)
  if kind == "Model" or kind == "table" and y.errors then
    settings.xlabel, settings.ylabel =
      settings.xlabel or "iteration", settings.ylabel or y.errors and "error" or settings.field
  end
  local list = kind == "Comparison" and of_comparison(y, settings, given)
    or kind == "Model" and of_model(y, settings.field)
    or of_numbers(x, kind == "table" and y.errors or y, settings)
  for index, one in ipairs(list) do
    one.name = settings.legend and settings.legend[index] or one.name
    one.x = kind == "Model" and x and of_numbers(x, one.y, settings)[1].x or one.x
  end
  return list
end

return series
