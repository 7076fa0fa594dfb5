-- The tables that `predict` writes of all its inputs together.
local csv = require "dictum.io.csv"
local native = require "dictum.native"
local outputs = require "dictum.commands.outputs"
local paths = require "dictum.base.paths"
local pixel_size = require "dictum.dataset.pixel_size"
local progress = require "dictum.base.progress"
local text = require "dictum.base.text"

local tables = {}

local NAMED, MOST_BANDS = 5, 16
local COLUMNS =
  [[image object class pixels area volume unit frame centroid_x centroid_y centroid_z map_x map_y
  box_x box_y box_z box_width box_height box_depth length width mean_intensity]]
local OPTIONAL = "volume frame centroid_z map_x map_y box_z box_depth"
local AXES = { { "x", "width" }, { "y", "height" }, { "z", "depth" } } -- from the last

---@param arguments table<string, any>
---@return {objects: string?, uncertainty: string?}
function tables.paths(arguments)
  return {
    objects = arguments.objects and paths.join(arguments.output, "objects.csv") or nil,
    uncertainty = arguments.uncertainty and paths.join(arguments.output, "uncertainty.csv") or nil,
  }
end

---Places count from 0 at the centre of the first pixel.
---@param found Measures
---@param size? PixelSize
---@return table<string, Matrix>
local function columns_of(found, size)
  local rank, bands = found.centroid:shape(1), found.mean:shape(1)
  local spacing = pixel_size.spacing(size, rank)
  local columns = {
    object = found.id,
    pixels = found.pixels,
    area = found.area,
    length = found.length,
    width = found.width,
  }
  columns.volume, columns.mean_intensity = rank == 3 and found.area or nil, found.mean:mean(1)
  for back = 1, rank do
    local axis, name, side = rank + 1 - back, table.unpack(AXES[back])
    columns["centroid_" .. name] = (found.centroid:row(axis) - 1) * spacing[axis]
    columns["box_" .. name] = found.first:row(axis) - 1
    columns["box_" .. side] = found.last:row(axis) - found.first:row(axis) + 1
  end
  for index, row in ipairs(size and size.map or {}) do
    columns["map_" .. AXES[index][1]] = row[1] * (found.centroid:row(rank) - 0.5)
      + row[2] * (found.centroid:row(rank - 1) - 0.5)
      + row[3]
  end
  for band = 1, bands > 1 and bands <= MOST_BANDS and bands or 0 do
    columns["mean_band_" .. band] = found.mean:row(band)
  end
  return columns
end

---@param all Findings[]
---@param classes string[]
---@return (string|number)[][]
local function object_rows(all, classes)
  local volumes, used, header = {}, {}, {}
  for _, findings in ipairs(all) do
    for time, found in ipairs(findings.volumes) do
      ---@type table<string, any>
      local own = {
        image = findings.name,
        unit = (findings.size or {}).unit or "pixel",
        frame = findings.volumes[2] and time - 1,
      }
      for name, column in pairs(columns_of(found, findings.size)) do
        own[name] = column
      end
      for name in pairs(own) do
        used[name] = true
      end
      volumes[#volumes + 1] = { columns = own, labels = found.label }
    end
  end
  for name in COLUMNS:gmatch "%S+" do
    header[#header + 1] = (used[name] or not (" " .. OPTIONAL .. " "):find(" " .. name .. " "))
        and name
      or nil
  end
  for band = 1, MOST_BANDS do
    header[#header + 1] = used["mean_band_" .. band] and "mean_band_" .. band
  end
  local rows = { header }
  for _, volume in ipairs(volumes) do
    for object, label in ipairs(volume.labels:tolist()) do
      local row = {}
      for place, name in ipairs(header) do
        ---@type any
        local column = name == "class" and classes[label] or volume.columns[name] or ""
        row[place] = native.type(column) == "Matrix" and column:get(object) or column
      end
      rows[#rows + 1] = row
    end
  end
  return rows
end

---Pictures unlike those of training come first, and then the rest by their uncertainty.
---@param all Findings[]
---@return (string|number)[][]
local function uncertainty_rows(all)
  local rows = {}
  for _, findings in ipairs(all) do
    for slice, own in ipairs(findings.slices) do
      local name = findings.name .. (findings.slices[2] and ":" .. slice or "")
      rows[#rows + 1] = {
        name,
        own.uncertainty,
        own.novelty or "",
        own.cause and "yes" or own.novelty and "no" or "",
      }
    end
  end
  table.sort(rows, function(a, b)
    if a[4] ~= b[4] then return a[4] == "yes" end
    return a[2] > b[2] or a[2] == b[2] and a[1] < b[1]
  end)
  local names = {}
  for place = 1, math.min(NAMED, #rows) do
    names[place] = rows[place][1]
  end
  if rows[2] then progress.note("most worth labelling next: %s", table.concat(names, ", ")) end
  table.insert(rows, 1, { "image", "uncertainty", "novelty", "unlike_training" })
  return rows
end

---@param path string of a table from an earlier run
---@param all Findings[]
local function note_dropped(path, all)
  local inputs = {}
  for _, findings in ipairs(all) do
    inputs[findings.name] = true
  end
  for name in native.read_text(path):gmatch "\n([^\"',:\n]+)[,:]" do
    if not inputs[name] then
      progress.note(
        "warning: %s covers only this run's inputs, so it loses the rows of %s",
        path,
        name
      )
      return
    end
  end
end

---@param all Findings[]
---@param classes string[]
---@param arguments table<string, any>
function tables.write(all, classes, arguments)
  for kind, path in pairs(tables.paths(arguments)) do
    local rows = kind == "objects" and object_rows(all, classes) or uncertainty_rows(all)
    if paths.exists(path) then note_dropped(path, all) end
    csv.write(path, rows)
    outputs.record(path)
    if kind == "objects" then
      progress.note("wrote %s to %s", text.count(#rows - 1, "object"), path)
    end
  end
end

return tables
