-- A figure as a script for gnuplot. Users' text goes in a block of data, since gnuplot would run any
-- back-quotes in a string of its script.
local native = require "dictum.native"
local text = require "dictum.base.text"

---@alias Panel {settings: table<string, any>, series: Series[]?, heat: Matrix?}

local gnuplot = {}

-- Okabe and Ito's colours, which readers who are colour-blind tell apart, each with a marker of its own.
local COLOURS = { "0072B2", "D55E00", "009E73", "CC79A7", "E69F00", "56B4E9", "000000", "999999" }
local MARKERS = { 7, 5, 9, 13, 11, 6, 4, 8 }
local VIRIDIS = "0 '#440154', 1 '#3b528b', 2 '#21918c', 3 '#5ec962', 4 '#fde725'"
local PLACES = { outside = "outside right top", below = "below", none = "off" }
local FINISH = [[
set tics out nomirror scale 0.6
set xtics offset 0,0.3
set ytics offset 0.5,0
set xlabel offset 0,0.5
set ylabel offset 1,0
set title offset 0,-0.5
set key samplen 2
set pointintervalbox 0.001]]
local BAR_SPAN, UPRIGHT_LETTERS, MOST_TICKS = 0.8, 36, 6

---@class Script
---@field data string[]
---@field words string[]
---@field markup? boolean
---@field dumb? integer it draws in characters
local Script = {}
Script.__index = Script

---An expression for a phrase. With markup only ^, _ and their braces have a meaning.
---@param phrase any
---@return string
function Script:quoted(phrase)
  phrase = text.printable(tostring(phrase))
  if self.markup then phrase = phrase:gsub("[\\@&~]", "\\%0"):gsub("{/", "{{}/") end
  self.words[#self.words + 1] = ">" .. phrase .. "<"
  return ("''.$words[%d][2:strlen($words[%d])-1]"):format(#self.words, #self.words)
end

---@param phrase any
---@return string
function Script:label(phrase)
  return self:quoted(phrase) .. (self.markup and " enhanced" or " noenhanced")
end

---The name of a new block with a line for each row.
---@param matrix Matrix
---@return string
function Script:block(matrix)
  local name, form = "$block" .. #self.data, ("%.12g "):rep(matrix:shape(2))
  local lines = matrix:totable() --[[@as any[] ]]
  for index, row in ipairs(lines) do
    lines[index] = form:format(table.unpack(row)):gsub("%-?inf", "nan")
  end
  self.data[#self.data + 1] = ("%s << END\n%s\nEND"):format(name, table.concat(lines, "\n"))
  return name
end

---@param script Script
---@param axis string
---@param names any[]
---@return string
local function named_ticks(script, axis, names)
  local ticks, letters = {}, 0
  for index, name in ipairs(names) do
    ticks[index], letters =
      script:quoted((tostring(name):gsub("%%", "%%%%"))) .. " " .. index,
      math.max(letters, #tostring(name))
  end
  local turn = axis == "x" and letters * #names > UPRIGHT_LETTERS and "rotate by 30 right" or ""
  return ("set %stics %s %s (%s)"):format(
    axis,
    turn,
    script.markup and "enhanced" or "noenhanced",
    table.concat(ticks, ", ")
  )
end

---An infinite limit is left to gnuplot.
---@param axis string
---@param limits number[]
---@return string
local function range_of(axis, limits)
  return (("set %srange [%.12g:%.12g]"):format(axis, limits[1], limits[2]):gsub("%-?inf", "*"))
end

---@param script Script
---@param settings table<string, any>
---@param lines string[]
local function add_axes(script, settings, lines)
  for _, name in ipairs { "title", "xlabel", "ylabel" } do
    lines[#lines + 1] = settings[name] and ("set %s %s"):format(name, script:label(settings[name]))
  end
  for axis in ("xy"):gmatch "." do
    local limits, ticks = settings[axis .. "lim"], settings[axis .. "ticks"]
    if settings.kind ~= "heat" and (settings.log or ""):find(axis) then
      lines[#lines + 1] = ("set logscale %s\nset format %s '%%g'"):format(axis, axis)
    end
    lines[#lines + 1] = ticks and named_ticks(script, axis, ticks)
    lines[#lines + 1] = limits and range_of(axis, limits)
  end
end

---@param script Script
---@param panel Panel
---@param lines string[]
---@return string plotted
local function add_heat(script, panel, lines)
  local heat, limits = assert(panel.heat), panel.settings.limits
  lines[#lines + 1] = ("set palette defined (%s)\nset xrange [0.5:%d.5]\nset yrange [%d.5:0.5]"):format(
    VIRIDIS,
    heat:shape(2),
    heat:shape(1)
  )
  for place, axis in ipairs { "y", "x" } do
    lines[#lines + 1] = heat:shape(place) <= 8 and ("set %stics 1"):format(axis) or nil
  end
  lines[#lines + 1] = panel.settings.log and "set logscale cb" or nil
  lines[#lines + 1] = limits and range_of("cb", limits)
  -- An image needs two entries along each side.
  local style = math.min(heat:shape()) > 1 and "($1+1):($2+1):3 with image"
    or "($1+1):($2+1):(0.5):(0.5):3 with boxxyerror fillcolor palette fill solid"
  return ("%s matrix using %s notitle"):format(script:block(heat), style)
end

---The finite values along an axis, with the ends of the error bars.
---@param list Series[]
---@param axis string
---@return Matrix
local function extent(list, axis)
  local parts = {}
  for index, series in ipairs(list) do
    local errors = series.errors or 0
    parts[index] = axis == "x" and series.x or native.hcat(series.y - errors, series.y + errors)
  end
  local all = native.hcat(parts)
  return all(all:isfinite())
end

---Powers of ten are too few for a short axis, and the least bar needs room to stand in.
---@param values Matrix
---@param axis string
---@param kind string
---@return string?
local function logarithmic_ticks(values, axis, kind)
  if #values == 0 then return nil end
  local ticks, first = {}, math.floor(math.log(values:min(), 10))
  for power = first, values:max() < 30 * values:min() and first + 2 or first - 1 do
    ticks[#ticks + 1] = ("1e%d, 2e%d, 5e%d"):format(power, power, power)
  end
  local is_standing = axis == "y" and (kind == "bar" or kind == "histogram")
  return (ticks[1] and ("set %stics (%s)\n"):format(axis, table.concat(ticks, ", ")) or "")
    .. (is_standing and ("set yrange [%.12g:*]"):format(values:min() / 2) or "")
end

---gnuplot gives y about ten ticks, which crowd a small panel.
---@param all Matrix
---@return string?
local function sparse_ticks(all)
  local least = #all > 0 and (all:max() - all:min()) / MOST_TICKS or 0
  if least < 1e-200 or least > 1e200 or least < 1e-9 * all:abs():max() then return nil end
  local unit = 10 ^ math.floor(math.log(least, 10))
  return ("set ytics %g"):format(
    unit * (least <= unit and 1 or least <= 2 * unit and 2 or least <= 5 * unit and 5 or 10)
  )
end

---@param script Script
---@param panel Panel
---@param lines string[]
---@return string plotted
local function add_series(script, panel, lines)
  local settings, list, drawn = panel.settings, assert(panel.series), {}
  local kind, places = settings.kind, list[1].x(list[1].x:isfinite()):unique()
  local gap = kind == "bar" and #places > 1 and (places "2:end" - places "1:end-1"):min() or 1
  local width = gap * BAR_SPAN / #list
  if (kind == "histogram" or kind == "bar") and not (settings.log or ""):find "y" then
    lines[#lines + 1] = "set yrange [*<0:0<*]"
  end
  if kind == "bar" or settings.xticks then
    lines[#lines + 1] = ("set xrange [%.12g:%.12g]\nset boxwidth %g"):format(
      list[1].x:min() - 0.6 * gap,
      list[1].x:max() + 0.6 * gap,
      width
    )
    lines[#lines + 1] = list[1].x:max() <= 12
        and list[1].x:floor():eq(list[1].x):all()
        and "set xtics 1"
      or nil
  elseif kind == "line" and #list[1].x > 1 then
    local marked = list[1].errors or settings.markers
    lines[#lines + 1] = "set autoscale xfix"
      .. (marked and "\nset offsets graph 0.05, graph 0.05, 0, 0" or "")
  end
  for axis in ("xy"):gmatch "." do
    local values = extent(list, axis)
    if (settings.log or ""):find(axis) then
      lines[#lines + 1] = logarithmic_ticks(values(values:gt(0)), axis, kind)
    elseif axis == "y" and not settings.ylim then
      lines[#lines + 1] =
        sparse_ticks((kind == "bar" or kind == "histogram") and native.hcat(values, 0) or values)
    end
  end
  for index, series in ipairs(list) do
    local x = kind == "bar" and series.x + width * (index - (#list + 1) / 2) or series.x
    local block, round =
      script:block(native.vcat(x, series.y, series.errors or series.y):t()), (index - 1) // #COLOURS
    local colour = ("linecolor '#%s'"):format(COLOURS[(index - 1) % #COLOURS + 1])
    local marker = script.dumb and ""
      or ("pointtype %d pointsize 0.6"):format(MARKERS[(index + round - 1) % #MARKERS + 1])
    local style = kind == "line"
        and ("%s linewidth 1.5 dashtype %d"):format(
          settings.markers and "linespoints " .. marker or "lines",
          round % 5 + 1
        )
      or kind == "scatter" and "points " .. marker
      or "boxes fill transparent solid 0.5"
    drawn[#drawn + 1] = ("%s using 1:2 with %s %s %s"):format(
      block,
      style,
      colour,
      series.name and "title " .. script:label(series.name) or "notitle"
    )
    drawn[#drawn + 1] = series.errors
      and ("%s using 1:2:3 with yerrorbars pointtype -1 %s notitle"):format(
        block,
        kind == "bar" and "linecolor 'black'" or colour
      )
  end
  return table.concat(drawn, ", ")
end

---@param panels Panel[]
---@param columns integer
---@param terminal string
---@return string
function gnuplot.script(panels, columns, terminal)
  local script, lines =
    setmetatable({ data = {}, words = {}, dumb = terminal:find "^dumb" }, Script), {}
  lines[1] = panels[2]
    and ("set multiplot layout %d,%d"):format(math.ceil(#panels / columns), columns)
  for _, panel in ipairs(panels) do
    local place = panel.settings.legend_at
    script.markup = panel.settings.markup
    lines[#lines + 1] = ("reset\nset key %s\n%s"):format(
      PLACES[place] or place,
      script.dumb and "" or FINISH
    )
    local plotted = (panel.heat and add_heat or add_series)(script, panel, lines)
    add_axes(script, panel.settings, lines)
    lines[#lines + 1] = "plot " .. plotted
  end
  lines[#lines + 1] = panels[2] and "unset multiplot"
  return ("set encoding utf8\nset terminal %s\n$words << END\n%s\nEND\n%s\n%s\n"):format(
    terminal,
    table.concat(script.words, "\n"),
    table.concat(script.data, "\n"),
    table.concat(lines, "\n")
  )
end

return gnuplot
