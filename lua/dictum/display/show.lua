-- `show`: a picture of almost any value.
local bands = require "dictum.dataset.bands"
local score_tables = require "dictum.model.score_tables"
local model = require "dictum.model"
local native = require "dictum.native"
local options = require "dictum.base.options"
local pictures = require "dictum.display.pictures"
local screen = require "dictum.display.screen"
local text = require "dictum.base.text"

local show = {}

---@type Declarations
show.options = {
  file = { type = "string", help = "write a .png or .jpg in place of drawing" },
  as = {
    type = "image|heat|atoms|curves|maps|confusion",
    help = "how to see it; by default a Matrix as a heat map, sparse channels as maps, and atoms of "
      .. "one dimension as curves",
  },
  shape = {
    type = "table",
    help = "of an atom, {rows, cols} or {rows, cols, channels}, if it is not square",
  },
}

local MOST_LISTED_CLASSES = 12

---Pictures that are not photos are scaled by their own statistics.
---@param picture Picture
---@return Image
local function viewable(picture)
  local image = native.image(picture)
  local moments = bands.moments(image)
  local in_range = native.min(moments.least) > -0.5
    and native.max(moments.greatest) < 1.5
    and native.max(moments.greatest) > 0.1
  if bands.is_photo(image) and in_range then return image end
  image = bands.apply(bands.fit { { moments = moments } }, image)
  if bands.is_photo(image) then return image end
  return native.image(
    image:channel(1),
    image:channel(2),
    image:channel(math.min(3, (select(3, image:shape()))))
  )
end

---@param value any
---@return boolean
local function are_maps(value)
  local kind = native.type(value)
  if kind ~= "Image" and kind ~= "Array" then return false end
  local rows, cols = value:shape()
  return #value > 3 * rows * cols and value:nnz() < #value / 2
end

---@param counts Matrix
---@param classes? ClassScores[]
---@return Image
---@return string
local function confusion(counts, classes)
  local names = {}
  for label = 1, counts:shape(1) do
    names[label] = classes and classes[label].name or tostring(label)
  end
  local rows = #names <= MOST_LISTED_CLASSES
      and score_tables.confusion { names = names, confusion = counts:round() }
    or {}
  for _, row in ipairs(rows) do
    for column, cell in ipairs(row) do
      row[column] = tostring(cell)
    end
  end
  return pictures.heat_map(counts:div(counts:sum(2):maximum(1))),
    rows[1] and text.columns(rows, true) or "true classes down, predicted ones across"
end

---@param value any
---@param labels? Matrix
---@param settings table<string, any>
---@return Image
---@return string? caption
local function picture_of(value, labels, settings)
  if type(value) == "string" then value = native.read_image(value) end
  local kind = native.type(value)
  if labels then
    return pictures.enlarged(
      native.overlay(viewable(value), labels, { plain = native.max(labels) == 2 and 1 or 0 })
    )
  end
  if settings.as == "maps" or not settings.as and are_maps(value) then
    return (pictures.maps(native.array(value)))
  end
  if kind == "Image" or kind == "Array" or settings.as == "image" then
    return pictures.enlarged(viewable(value))
  end
  if kind == "Dataset" then
    return picture_of(
      value:image(1),
      value.task == "segmentation" and value:labels(1) or nil,
      settings
    )
  end
  if kind == "table" and value.confusion then
    return confusion(native.matrix(value.confusion), value.classes)
  end
  if kind == "Model" then
    local levels = model.atoms(value)
    if levels then
      return pictures.levels(levels), "the atoms of each level, as they look in pixels"
    end
    value, kind = native.hcat(value:dictionaries()), "Dictionary"
  end
  local matrix = kind == "Sparse" and value or native.matrix(value)
  if settings.as == "confusion" then return confusion(matrix) end
  local is_plain = kind == "Dictionary" and not settings.as and not settings.shape
  if settings.as == "curves" or is_plain and pictures.are_curves(matrix) then
    return pictures.curves(native.matrix(matrix))
  end
  local mosaic = (settings.as == "atoms" or settings.shape or is_plain)
    and pictures.mosaic(native.matrix(matrix), settings.shape)
  if mosaic then return mosaic end
  local image, low, high = pictures.heat_map(matrix)
  return image,
    ("%dx%d, coloured from %.4g to %.4g"):format(matrix:shape(1), matrix:shape(2), low, high)
end

---Draws in the terminal: an image or its path, with `labels` tinted over it if you give them; a
---Matrix as a heat map; a Dictionary or a Model as a mosaic of atoms; the maps of `conv_lasso` side by
---side; or the result of `evaluate` as its confusion matrix. A path in
---place of the options is the `file`.
---@param value any
---@param labels? any
---@param given? table|string
function show.show(value, labels, given)
  if type(labels) == "string" or type(labels) == "table" and not labels[1] then
    labels, given = nil, labels
  end
  text.within("show", function()
    local settings = options.check(
      show.options,
      type(given) == "string" and { file = given } or given --[[@as table]]
    )
    local image, caption = picture_of(value, labels, settings)
    if settings.file then
      native.write_image(settings.file, image)
      return
    end
    screen.draw(image)
    if caption then print(caption) end
  end)
end

return show
