-- `plot`, through gnuplot. Users' text goes in a block of data, since gnuplot would run any
-- back-quotes in a string of its script.
local native = require "dictum.native"
local options = require "dictum.base.options"
local paths = require "dictum.base.paths"
local screen = require "dictum.display.screen"
local text = require "dictum.base.text"

---@alias Series {x: Matrix, y: Matrix, name: string?}

local plot = {}

---@type Declarations
plot.options = {
  kind = { default = "line", type = "line|scatter|histogram", help = "what to draw" },
  file = { type = "string", help = "write a .png or .svg in place of drawing" },
  title = { type = "string", help = "above the plot" },
  xlabel = { type = "string", help = "below it" },
  ylabel = { type = "string", help = "beside it" },
  legend = { type = "table", help = "a name for each series" },
  bins = { default = 30, type = "count", help = "of a histogram" },
  log = { default = false, type = "boolean", help = "a logarithmic y axis" },
  field = { default = "objective", type = "string", help = "what to draw of a model's history" },
}

local MOST_SERIES, MOST_BINS = 1024, 1000
local STYLES =
  { line = "lines linewidth 2", scatter = "points", histogram = "boxes fill transparent solid 0.5" }
local FILE_TERMINALS =
  { png = "pngcairo size 800,500", svg = "svg size 800,500 background 'white'" }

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

---@param model Model
---@param field string
---@return number[]
local function curve_of(model, field)
  local values = {}
  if not model.history[1] then text.fail("%s took no steps, so it has no curve", model.recipe) end
  for index, record in ipairs(model.history) do
    values[index] = record[field] or text.unknown("field", field, text.sorted_keys(record))
  end
  return values
end

---@param x any
---@param y any
---@param settings table<string, any>
---@return Series[]
local function series_of(x, y, settings)
  if y == nil then
    x, y = nil, x
  end
  if native.type(y) == "Model" or type(y) == "table" and y.errors then
    settings.xlabel, settings.ylabel =
      settings.xlabel or "iteration", settings.ylabel or y.errors and "error" or settings.field
    y = y.errors or curve_of(y, settings.field)
  end
  x = x and as_rows(x)
  local given = native.matrix(y)
  local fits = x and #given > 0 and given:shape(2) == x:shape(2)
  -- The codes along a path have a row for each atom, and most of those stay 0.
  local is_path = fits
    and assert(x):shape(1) == 1
    and native.type(y) == "Sparse"
    and given:any()
    and not settings.legend
  y = is_path and given:rows(given:nnz(2):find()) or fits and given or as_rows(given)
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
  local list = {}
  for index = 1, y:shape(1) do
    list[index] = settings.kind == "histogram"
        and histogram(y:row(index), math.min(settings.bins, MOST_BINS), y)
      or { x = x:row(math.min(index, x:shape(1))), y = y:row(index) }
    list[index].name = settings.legend and settings.legend[index]
  end
  return list
end

---@param list Series[]
---@param settings table<string, any>
---@param terminal string
---@return string
local function script(list, settings, terminal)
  local words, lines, drawn = {}, {}, {}
  local function quoted(phrase)
    words[#words + 1] = ">" .. text.printable(tostring(phrase)) .. "<"
    return ("$words[%d][2:strlen($words[%d])-1]"):format(#words, #words)
  end
  for _, name in ipairs { "title", "xlabel", "ylabel" } do
    lines[#lines + 1] = settings[name]
      and ("set %s ''.%s noenhanced"):format(name, quoted(settings[name]))
  end
  for index, series in ipairs(list) do
    lines[#lines + 1] = ("$series%d << END"):format(index)
    for _, point in ipairs(native.vcat(series.x, series.y):t():totable()) do
      lines[#lines + 1] = ("%.12g %.12g"):format(point[1], point[2])
    end
    lines[#lines + 1] = "END"
    drawn[index] = ("$series%d using 1:2 with %s %s"):format(
      index,
      STYLES[settings.kind],
      series.name and "title ''." .. quoted(series.name) .. " noenhanced" or "notitle"
    )
  end
  local axis = settings.log and "set logscale y"
    or settings.kind == "histogram" and "set yrange [0:*]"
    or ""
  return ("set encoding utf8\nset terminal %s\n$words << END\n%s\nEND\n%s\n%s\nplot %s\n"):format(
    terminal,
    table.concat(words, "\n"),
    table.concat(lines, "\n"),
    axis,
    table.concat(drawn, ", ")
  )
end

---@param x any
---@param y any
---@param settings table<string, any>
local function draw(x, y, settings)
  local columns, rows = native.terminal_size()
  local terminal = screen.has_pixels() and FILE_TERMINALS.png
    or ("dumb nofeed size %d,%d"):format(
      math.max(30, math.min(columns, 120)),
      math.max(10, math.min(rows - 3, 30))
    )
  if settings.file then
    terminal = FILE_TERMINALS[paths.extension(settings.file)]
      or text.fail("%s must end in .png or .svg", settings.file)
  end
  local status, output, errors = native.run_program(
    { "gnuplot", "--default-settings" },
    script(series_of(x, y, settings), settings, terminal)
  )
  if status ~= 0 or output == "" then
    text.fail("gnuplot: %s", errors:match("([^\n]*)%s*$"):gsub("^%s*line %d+: ", ""))
  end
  if settings.file then
    native.write_text(settings.file, output)
  elseif terminal == FILE_TERMINALS.png then
    screen.draw(native.decode_image(output))
  else
    io.write((output:gsub(" +\n", "\n")))
  end
end

---Plots y, or y against x, with a series for each row (or each column, if x fits only those, or with
---no x if they are fewer). It also takes a Model, or the `info` of `dictum.learn`, for the curve of
---its training. A path in place of the options is the `file`.
---@param x any
---@param y? any
---@param given? table|string
function plot.plot(x, y, given)
  if type(y) == "string" or type(y) == "table" and not y[1] then
    y, given = nil, y
  end
  text.within("plot", function()
    draw(
      x,
      y,
      options.check(
        plot.options,
        type(given) == "string" and { file = given } or given --[[@as table]]
      )
    )
  end)
end

return plot
