-- Labels that were drawn as shapes, and their masks. Points are columns (x, y) from the picture's corner.
local native = require "dictum.native"
local progress = require "dictum.base.progress"
local text = require "dictum.base.text"

---One of: the `rings` of a polygon with its holes; a `line`, perhaps with a `width`; `runs` of pixels
---down the columns; or a `patch` of pixels that starts after `top` rows and `left` columns.
---@class Mark
---@field rings? Matrix[]
---@field line? Matrix
---@field width? number
---@field runs? MatrixLike
---@field patch? Matrix
---@field top? integer
---@field left? integer

---An object, or a stroke.
---@class Drawn
---@field marks Mark[]
---@field class? string
---@field source? string its file
---@field z? integer its slice from 1, with `t`; or else its `plane`, among all of the file's
---@field t? integer
---@field plane? integer

---What a file has for one picture.
---@class Sheet
---@field shapes Drawn[]
---@field picture? string the name that it gives
---@field size? integer[] the rows and columns that it gives
---@field on_map? boolean its points may be those of a map
---@field instances? boolean its format makes each shape an object

---@class Drawing
---@field shapes Drawn[]
---@field sizes table<string, integer[]> what each of its files says of the picture
---@field legend? {values: table<string, integer>, outside: integer, void: integer, width: number, colour: boolean}
---@field warned? boolean
---@field blank? boolean it is a slice on which nothing was drawn

local drawing = {}

local ROUND, FARTHEST = 128, 1e12

---@param list any of points, each a list that starts with x and y; or x and y in turn
---@return Matrix
function drawing.points(list)
  local numbers = {}
  for _, point in ipairs(type(list) == "table" and list or { false }) do
    for _, value in
      ipairs(type(point) == "table" and { point[1] or false, point[2] or false } or { point })
    do
      if type(value) ~= "number" or math.abs(value) > FARTHEST or value ~= value then
        text.fail "a shape's points are not pairs of numbers"
      end
      numbers[#numbers + 1] = value
    end
  end
  if #numbers % 2 == 1 then text.fail "a shape has an x without its y" end
  return native.matrix(numbers, { dtype = "f64" }):reshape(2, #numbers // 2)
end

---@param x1 number
---@param y1 number
---@param x2 number
---@param y2 number
---@param corner? number the diameter of its round corners: infinity for an ellipse
---@return Mark
function drawing.box(x1, y1, x2, y2, corner)
  local ends = drawing.points { x1, y1, x2, y2 }
  local angles, half =
    (native.range(1, ROUND) - 0.5) * (2 * math.pi / ROUND), (ends:max(2) - ends:min(2)) / 2
  local circle, radii = native.vcat(angles:cos(), angles:sin()), half:minimum((corner or 0) / 2)
  return { rings = { ends:mean(2) + circle:mul(radii) + circle:sign():mul(half - radii) } }
end

---@param points Matrix
---@param marks Mark[] gets a dot for each
---@return Mark[]
function drawing.dots(points, marks)
  for index = 1, points:shape(2) do
    marks[#marks + 1] = { line = points:column(index) }
  end
  return marks
end

---@param canvas Matrix
---@param number integer
---@param mark Mark
local function paint_patch(canvas, number, mark)
  local function overlap(offset, axis)
    local first, last =
      math.max(1, 1 + offset), math.min(canvas:shape(axis), mark.patch:shape(axis) + offset)
    return native.range(first, last), native.range(first, last) - offset
  end
  local rows, own_rows = overlap(mark.top, 1)
  local cols, own_cols = overlap(mark.left, 2)
  canvas:set(rows, cols, native.where(mark.patch(own_rows, own_cols), number, canvas(rows, cols)))
end

---@param canvas Matrix
---@param number integer
---@param shape Drawn
---@param width number
local function paint(canvas, number, shape, width)
  for _, mark in ipairs(shape.marks) do
    if mark.rings then
      native.draw_rings(canvas, number, mark.rings)
    elseif mark.line then
      native.draw_line(canvas, number, mark.line, math.max(width, mark.width or 0))
    elseif mark.runs then
      native.draw_runs(canvas, number, mark.runs)
    else
      paint_patch(canvas, number, mark)
    end
  end
end

---The number of the shape on each pixel. A later one lies on top, but none is hidden altogether: a
---nucleus may have been drawn before its cell.
---@param own Drawing
---@param rows integer
---@param cols integer
---@return Matrix
local function numbered(own, rows, cols)
  local canvas, shapes = native.zeros(rows, cols, { dtype = "i32" }), own.shapes
  local function add(number)
    text.within(shapes[number].source, paint, canvas, number, shapes[number], own.legend.width)
  end
  for number = 1, #shapes do
    add(number)
  end
  local shown = {}
  for _, number in ipairs(canvas:unique():tolist()) do
    shown[number] = true
  end
  for number = #shapes, 1, -1 do
    if not shown[number] then add(number) end
  end
  return canvas
end

---@param own Drawing
---@param rows integer
---@param cols integer
---@return Matrix ids
---@return MaskFacts
function drawing.mask(own, rows, cols)
  for path, size in pairs(own.sizes) do
    if size[1] ~= rows or size[2] ~= cols then
      local message = "%s: it was drawn on %dx%d pixels (rows x columns), but the picture is %dx%d"
      text.fail(message, path, size[1], size[2], rows, cols)
    end
  end
  local canvas, legend = numbered(own, rows, cols), own.legend --[[@as table]]
  if own.shapes[1] and not canvas:any() then
    local message = "%s: no shape lies on the picture of %dx%d pixels; points must be in its pixels, or "
      .. "in the coordinates of a GeoTIFF's own map"
    text.fail(message, own.shapes[1].source, rows, cols)
  end
  local seen = canvas:unique():nnz()
  if 4 * seen < 3 * #own.shapes and not own.warned then
    local message =
      "warning: %s: only %d of %d shapes show on the picture; points must be in its pixels"
    progress.note(message, own.shapes[1].source, seen, #own.shapes)
    own.warned = true
  end
  local values = { own.blank and legend.void or legend.outside }
  for number, shape in ipairs(own.shapes) do
    values[number + 1] = legend.values[shape.class]
  end
  return native.relabel(canvas, native.range(0, #own.shapes), values),
    { objects = canvas, colour = legend.colour or nil }
end

---Moves shapes from a map to its picture's pixels, if any of them lies there.
---@param shapes Drawn[]
---@param map number[][]
---@param size_of fun(): integer, integer
function drawing.from_map(shapes, map, size_of)
  local affine, lists, inside = native.matrix(map), {}, false
  local rows, cols = size_of()
  local inverse, far = native.inv(affine:columns "1:2"), native.matrix { { cols }, { rows } }
  for _, shape in ipairs(shapes) do
    for _, mark in ipairs(shape.marks) do
      for _, points in ipairs(mark.rings or { mark.line }) do
        local moved = inverse * (points - affine:column(3))
        lists[points], inside = moved, inside or (moved:ge(0) & moved:le(far)):all(1):any()
      end
    end
  end
  for points, moved in pairs(inside and lists or {}) do
    points:set(":", ":", moved)
  end
end

---The drawing of each slice of a stack; or nil if the shapes name no slices.
---@param own Drawing
---@param stack Stack
---@return Drawing[]?
function drawing.slices(own, stack)
  local slices, sizes, named = {}, stack.sizes or { C = 1, Z = stack.slices }, false
  for slice = 1, stack.slices do
    slices[slice] = { shapes = {}, sizes = own.sizes, legend = own.legend, blank = true }
  end
  for _, shape in ipairs(own.shapes) do
    named = named or (shape.z or shape.plane) ~= nil
  end
  for _, shape in ipairs(named and own.shapes or {}) do
    local slice = shape.z
        and (sizes.Z > 1 and shape.z > sizes.Z and 0 or (shape.t - 1) * sizes.Z + shape.z)
      or shape.plane and (shape.plane - 1) // sizes.C + 1
    if not slices[slice] then
      text.fail(
        "%s: a shape lies on none of the %d slices of %s",
        shape.source,
        stack.slices,
        stack.source
      )
    end
    table.insert(slices[slice].shapes, shape)
    slices[slice].blank = nil
  end
  return named and slices or nil
end

return drawing
