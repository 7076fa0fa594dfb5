-- `plot` and `panels`.
local gnuplot = require "dictum.display.gnuplot"
local native = require "dictum.native"
local options = require "dictum.base.options"
local paths = require "dictum.base.paths"
local screen = require "dictum.display.screen"
local series = require "dictum.display.series"
local text = require "dictum.base.text"

local plot = {}

---@type Declarations
local figure_options = {
  file = { type = "string", help = "write a .png, .svg or .pdf in place of drawing" },
  size = {
    type = "matrix",
    help = "of that, {width, height} in inches; a PDF's panels are 3.4 by 2.5 by default",
  },
  font_size = { default = 10, type = "positive", help = "in points, if there is a size or a PDF" },
}

---@type Declarations
local panel_options = {
  kind = { default = "line", type = "line|scatter|histogram|bar|heat", help = "what to draw" },
  title = { type = "string", help = "above the plot" },
  xlabel = { type = "string", help = "below it" },
  ylabel = { type = "string", help = "beside it" },
  markup = {
    default = false,
    type = "boolean",
    help = "in all text, x^2 and x_{ij} give superscripts and subscripts",
  },
  legend = { type = "table", help = "a name for each series" },
  legend_at = {
    default = "top right",
    type = "top right|top left|bottom right|bottom left|outside|below|none",
    help = "its place",
  },
  errors = { type = "any", help = "half the length of a bar about each y" },
  markers = { default = false, type = "boolean", help = "mark the points of lines" },
  xlim = { type = "matrix", help = "{from, to}; math.huge leaves an end free" },
  ylim = { type = "matrix", help = "likewise" },
  limits = { type = "matrix", help = "those of a heat map's colours" },
  xticks = { type = "table", help = "names for x = 1, 2 and so on" },
  yticks = { type = "table", help = "likewise" },
  bins = { default = 30, type = "count", help = "of a histogram" },
  log = {
    default = false,
    type = "any",
    help = 'the logarithmic axes: "x", "y" or "xy"; true is y, or a heat map\'s colours',
  },
  field = {
    default = "objective",
    type = "string",
    help = "of a model's history, or each term's value, gradient_norm or weight; of a comparison, a score",
  },
  against = {
    type = "string",
    help = "of a comparison, the swept option that is x; by default the first with numbers",
  },
}

plot.options = options.merge(panel_options, figure_options)
plot.panels_options = options.merge(
  plot.options,
  { columns = { type = "count", help = "panels side by side; by default up to 3" } }
)

local MOST_PANELS, MOST_INCHES, MOST_CELLS = 256, 100, 1 << 22
local PANEL_INCHES, PNG_DOTS = { 3.4, 2.5 }, 200

---@param name string
---@param value any
---@return number[]?
local function pair(name, value)
  local two = value and text.within(name, native.matrix, value)
  if two and (#two ~= 2 or two:isnan():any()) then text.fail("%s must be two numbers", name) end
  return two and two:tolist()
end

---@param x any
---@param y any
---@param given table<string, any>
---@return Panel
local function panel_of(x, y, given)
  local settings = options.check(panel_options, given)
  if y == nil then
    x, y = nil, x
  end
  settings.log = settings.log
    and options.accept("log", "x|y|xy", settings.log == true and "y" or settings.log)
  for _, name in ipairs { "xlim", "ylim", "limits" } do
    settings[name] = pair(name, settings[name])
  end
  if settings.kind ~= "heat" then
    return { settings = settings, series = series.of(x, y, settings, given) }
  end
  if x or type(y) == "table" and native.type(y) ~= "table" then
    text.fail "a heat map takes one matrix; `xticks` and `yticks` name its columns and rows"
  end
  local rows, cols = (native.type(y) == "Sparse" and y or native.matrix(y)):shape()
  if rows * cols == 0 or rows * cols > MOST_CELLS then
    text.fail("a heat map takes from 1 to 2^22 entries, not %dx%d", rows, cols)
  end
  return { settings = settings, heat = native.matrix(y) }
end

---@param kind string
---@param across integer
---@param down integer
---@param settings table<string, any>
---@return string?
local function file_terminal(kind, across, down, settings)
  local size = pair("size", settings.size)
    or (kind == "pdf" or across * down > 1)
      and { PANEL_INCHES[1] * across, PANEL_INCHES[2] * down }
  if not size then
    return ({ png = "pngcairo size 800,500", svg = "svg size 800,500 background 'white'" })[kind]
  end
  local width, height, font = size[1], size[2], settings.font_size
  if math.min(width, height) < 0.5 or math.max(width, height) > MOST_INCHES then
    text.fail("the size is in inches, from 0.5 to %d, not %gx%g", MOST_INCHES, width, height)
  end
  return ({
    pdf = ("pdfcairo size %gin,%gin font ',%g' fontscale 0.75"):format(width, height, font),
    svg = ("svg size %.0f,%.0f background 'white' font ',%g'"):format(
      96 * width,
      96 * height,
      font * 96 / 72
    ),
    png = ("pngcairo size %.0f,%.0f font ',%g' fontscale %g linewidth 2 pointscale 2"):format(
      PNG_DOTS * width,
      PNG_DOTS * height,
      font,
      PNG_DOTS / 96
    ),
  })[kind]
end

---@param panels Panel[]
---@param settings table<string, any>
local function draw(panels, settings)
  local across = math.min(#panels, settings.columns or #panels == 4 and 2 or 3)
  local down, columns, rows = math.ceil(#panels / across), native.terminal_size()
  local kind = settings.file and paths.extension(settings.file) or screen.has_pixels() and "png"
  local terminal = kind
      and (file_terminal(kind, across, down, settings) or text.fail(
        "%s must end in .png, .svg or .pdf",
        settings.file
      ))
    or ("dumb nofeed size %d,%d"):format(
      math.max(30, math.min(columns, 120)),
      math.max(10 * down, math.min(rows - 3, 30))
    )
  local status, output, errors = native.run_program(
    { "gnuplot", "--default-settings" },
    gnuplot.script(panels, across, terminal)
  )
  if status ~= 0 or output == "" then
    text.fail("gnuplot: %s", errors:match("([^\n]*)%s*$"):gsub("^%s*line %d+: ", ""))
  end
  if settings.file then
    native.write_text(settings.file, output)
  elseif kind then
    screen.draw(native.decode_image(output))
  else
    io.write((output:gsub(" +\n", "\n")))
  end
end

---Plots y, or y against x, with a series for each row (or each column, if x fits only those, or with
---no x if they are fewer). It also takes a Model, or the `info` of `dictum.learn`, for the curve of
---its training; or the result of `compare`, for the curves of its sweeps or else the score of each row, with their
---spread. A path in place of the options is the `file`.
---@param x any
---@param y? any
---@param given? table|string
function plot.plot(x, y, given)
  if type(y) == "string" or type(y) == "table" and not y[1] then
    y, given = nil, y
  end
  text.within("plot", function()
    local own = type(given) == "string" and { file = given } or given --[[@as table]]
    local settings = options.check(plot.options, own)
    draw({ panel_of(x, y, options.pick(panel_options, own or {})) }, settings)
  end)
end

---Several plots in one figure, row by row. Each is `{y, option = ...}` or `{x, y, option = ...}`, as `plot` takes
---those. The figure's options hold for all. A path in place of them is the `file`.
---@param list table[]
---@param given? table|string
function plot.panels(list, given)
  text.within("panels", function()
    local own = type(given) == "string" and { file = given } or given --[[@as table]]
    local settings, panels = options.check(plot.panels_options, own), {}
    if #options.accept("the list of panels", "table", list) == 0 or #list > MOST_PANELS then
      text.fail("it takes from 1 to %d panels, not %d", MOST_PANELS, #list)
    end
    for index, entry in ipairs(list) do
      local parts = options.merge(
        options.pick(panel_options, own or {}),
        native.type(entry) == "table" and entry or { entry }
      )
      local x, y = parts[1], parts[2]
      parts[1], parts[2] = nil, nil
      panels[index] = text.within("panel " .. index, panel_of, x, y, parts)
    end
    -- A blank in place of a label keeps the frames of the panels level.
    for _, name in ipairs { "title", "xlabel" } do
      local blank
      for _, panel in ipairs(panels) do
        blank = blank or panel.settings[name] and " "
      end
      for _, panel in ipairs(panels) do
        panel.settings[name] = panel.settings[name] or blank
      end
    end
    draw(panels, settings)
  end)
end

return plot
