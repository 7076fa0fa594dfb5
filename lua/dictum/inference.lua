-- Scores under a model. A large image goes through in overlapping tiles, which share one grid.
local classification = require "dictum.tasks.classification"
local features = require "dictum.features"
local native = require "dictum.native"
local threshold = require "dictum.threshold"
local upsampling = require "dictum.upsampling"

---What prediction needs of a model.
---@class Engine
---@field content ModelContent
---@field extractor any an Extractor, or for whole samples a Descriptor
---@field predictor Predictor

local inference = {}

local TILE_POINTS, MARGIN_POINTS = 256, 24 -- along a side
local CONTEXT_SIDE, SAMPLES_AT_ONCE = 100, 4096

---@param engine Engine
---@return integer
function inference.step(engine)
  return engine.content.options.predict_step or engine.content.options.step
end

---Gives the classes that had no training data a row of their own: 0, or else below all scores.
---@param content ModelContent
---@param scores Matrix
---@param are_probabilities? boolean
---@return Matrix
local function every_class(content, scores, are_probabilities)
  if #content.present == #content.coding.classes then return scores end
  local least = #scores > 0 and scores:min() or 0
  local all = native.full(
    #content.coding.classes,
    scores:shape(2),
    are_probabilities and 0 or least - math.abs(least) - 1,
    { dtype = scores:dtype() }
  )
  all:set(content.present, ":", scores)
  return all
end

---@param engine Engine
---@param signals Matrix of whole samples
---@return Matrix
function inference.of_samples(engine, signals)
  local parts, count = {}, signals:shape(2)
  for first = 1, math.max(1, count), SAMPLES_AT_ONCE do
    local part = count <= SAMPLES_AT_ONCE and signals
      or signals:columns(native.range(first, math.min(count, first + SAMPLES_AT_ONCE - 1)))
    parts[#parts + 1] = classification.scores(engine.content.parameters, part, engine.predictor)
  end
  return every_class(engine.content, native.hcat(parts))
end

---@param engine Engine
---@param batch Batch
---@param as_probabilities? boolean
---@return Matrix
local function point_scores(engine, batch, as_probabilities)
  local content, predictor = engine.content, engine.predictor
  local scores
  if predictor.costs then
    scores =
      threshold.scores(content.threshold, predictor.costs(content.parameters, batch), batch.grid)
    if as_probabilities then scores = threshold.probabilities(content.threshold, scores) end
  else
    scores = native.smooth_grid(
      predictor.scores(content.parameters, batch),
      batch.grid,
      content.options.smooth or 0
    )
    if as_probabilities and not predictor.beliefs then
      scores = (scores - scores:logsumexp(1)):exp()
    end
  end
  return every_class(content, scores, as_probabilities or predictor.beliefs)
end

---A stretch of one side: the pixels that it reads, those of them that it decides, and its points.
---@class Stretch
---@field read Matrix
---@field kept Matrix from the first that it reads
---@field first integer the first point's pixel, likewise
---@field points integer

---@param length integer
---@param first integer
---@param points integer
---@param step integer
---@param margin integer
---@return Stretch[]
local function stretches(length, first, points, step, margin)
  local count, list =
    points <= TILE_POINTS + 2 * margin and 1 or math.ceil(points / TILE_POINTS), {}
  local function border(point)
    return point <= 0 and 1 or point >= points and length + 1 or first + point * step - step // 2
  end
  for index = 1, count do
    local from, to = points * (index - 1) // count, points * index // count
    local wide_from, wide_to = math.max(0, from - margin), math.min(points, to + margin)
    local before = border(wide_from) - 1
    list[index] = {
      read = native.range(before + 1, border(wide_to) - 1),
      kept = native.range(border(from) - before, border(to) - 1 - before),
      first = first + wide_from * step - before,
      points = wide_to - wide_from,
    }
  end
  return list
end

---@class Tile
---@field down Stretch
---@field across Stretch

---@param engine Engine
---@param image Image
---@param tile Tile
---@param step? integer a coarser one
---@return Batch
local function batch_of(engine, image, tile, step)
  local down, across, rows, cols = tile.down, tile.across, image:shape()
  local whole = #down.read == rows and #across.read == cols
  local scene =
    features.scene(engine.extractor, whole and image or image:slice(down.read, across.read))
  scene.frame =
    { top = down.read:get(1) - 1, left = across.read:get(1) - 1, rows = rows, cols = cols }
  local grid = step and native.grid(scene.image, { step = step })
    or {
      rows = down.points,
      cols = across.points,
      top = down.first,
      left = across.first,
      step = inference.step(engine),
      image_rows = #down.read,
      image_cols = #across.read,
    }
  return features.extract(engine.extractor, scene, grid)
end

---@param engine Engine
---@param image Image
---@return Tile[]
local function tiles_of(engine, image)
  local step, content, tiles = inference.step(engine), engine.content, {}
  local grid = native.grid(image, { step = step })
  local blur = 4 * (content.options.smooth or 0) + 2 * content.options.size
  local margin = MARGIN_POINTS + math.ceil(blur / step)
  for _, across in ipairs(stretches(grid.image_cols, grid.left, grid.cols, step, margin)) do
    for _, down in ipairs(stretches(grid.image_rows, grid.top, grid.rows, step, margin)) do
      tiles[#tiles + 1] = { down = down, across = across }
    end
  end
  return tiles
end

---The mean signal of a whole image, which its tiles must share if no seam is to show.
---@param engine Engine
---@param image Image
---@param tiles Tile[]
---@return Matrix?
local function context_of(engine, image, tiles)
  if #tiles == 1 or not engine.content.parameters.context then return nil end
  local means = {}
  for index, tile in ipairs(tiles) do
    means[index] = batch_of(engine, image, tile, CONTEXT_SIDE).signals:mean(2)
  end
  return native.hcat(means):mean(2)
end

---Calls `receive` with the scores (classes x pixels) of each part of the image, and its rows and
---columns.
---@param engine Engine
---@param image Image
---@param as_probabilities boolean
---@param receive fun(scores: Matrix, rows: Matrix, cols: Matrix)
function inference.each_part(engine, image, as_probabilities, receive)
  local tiles = tiles_of(engine, image)
  local context = context_of(engine, image, tiles)
  for _, tile in ipairs(tiles) do
    local batch, down, across = batch_of(engine, image, tile), tile.down, tile.across
    batch.context = context
    local scores = upsampling.to_pixels(
      point_scores(engine, batch, as_probabilities),
      batch,
      engine.content.options.contrast
    )
    if #tiles > 1 then
      scores = scores:columns((down.kept:t() + (across.kept - 1) * #down.read):reshape(1, -1))
    end
    receive(scores, down.read(down.kept), across.read(across.kept))
    if #tiles > 1 then collectgarbage() end
  end
end

---The label of each pixel, and if they are `wanted` its scores or probabilities.
---@param engine Engine
---@param image Image
---@param wanted? "scores"|"probabilities"
---@return Matrix labels
---@return Matrix? scores
function inference.run(engine, image, wanted)
  local height, width = image:shape()
  local labels, all = native.zeros(height, width, { dtype = "i32" }), nil
  inference.each_part(engine, image, wanted == "probabilities", function(scores, rows, cols)
    labels:set(rows, cols, scores:argmax(1):reshape(#rows, #cols))
    if wanted and scores:shape(2) < #labels then
      all = all or native.zeros(scores:shape(1), #labels, { dtype = scores:dtype() })
      all:set(":", (rows:t() + (cols - 1) * height):reshape(1, -1), scores)
    elseif wanted then
      all = scores
    end
  end)
  return labels, all
end

return inference
