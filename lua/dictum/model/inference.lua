-- Scores under a model. A large image goes through in overlapping tiles, which share one grid.
local bands = require "dictum.dataset.bands"
local calibration = require "dictum.model.calibration"
local features = require "dictum.extract.grid_features"
local gaps = require "dictum.dataset.gaps"
local motion = require "dictum.extract.clip_motion"
local native = require "dictum.native"
local options = require "dictum.base.options"
local pixelwise = require "dictum.model.pixelwise"
local predictors = require "dictum.model.predictor"
local threshold = require "dictum.model.threshold"
local upsampling = require "dictum.model.upsampling"

---What prediction needs of a model.
---@class Engine
---@field content ModelContent
---@field extractor any an Extractor, or for whole samples a Descriptor
---@field predictor Predictor
---@field weights? Matrix of the classes, in place of those of its calibration
---@field last? {clip: Clip, position: integer, beliefs: Matrix} the frame that was last labelled

local inference = {}

local TILE_POINTS, TILE_PIXELS = 256, 1536 -- along a side
local TILE_ENTRIES = 1 << 26 -- of its signals, margins included
local CONTEXT_SIDE = 100

-- In points: how far a user's feature or predictor is taken to look if it does not say, and what
-- upsampling reads.
local UNDECLARED_RADIUS, UPSAMPLING_RADIUS = 40, 2

---How a model labels an image.
---@class Prediction
---@field step integer pixels between points
---@field smooth number the Gaussian's sigma
---@field contrast? number of edge-aware upsampling
---@field temporal number the weight of the edges to the frame before
---@field radius integer a pixel's label depends on none further off, so tiles overlap by this
---@field tile? integer the most points along a tile's side, margins apart

---@param prediction Prediction
---@param extractor Extractor
---@param parameters table
---@return integer
function inference.radius(prediction, extractor, parameters)
  local step, predictor, widest = prediction.step, predictors.find(parameters.predictor), 0
  for _, radius in ipairs(extractor.radii) do
    widest = math.max(widest, radius or UNDECLARED_RADIUS * step)
  end
  local field = type(predictor.radius) == "function" and predictor.radius(parameters, step)
    or UNDECLARED_RADIUS * step
  return math.ceil(widest + field + 4 * prediction.smooth + UPSAMPLING_RADIUS * step)
end

---Long signals get smaller tiles, until the margins would be most of the work.
---@param prediction Prediction
---@param parameters table
---@return integer?
function inference.tile(prediction, parameters)
  local first = type(parameters.dictionaries) == "table" and parameters.dictionaries[1] or nil
  if not first or native.type(first) ~= "Dictionary" then return nil end
  local margin = math.ceil(prediction.radius / prediction.step)
  local side = math.floor(math.sqrt(TILE_ENTRIES / first:shape(1)))
  return math.min(TILE_POINTS, math.max(margin, side - 2 * margin))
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
---@return fun(): Matrix? columns those of each block that is scored at once
function inference.blocks(engine, signals)
  local content = engine.content
  return predictors.blocks(
    content.parameters,
    math.max(1, #content.coding.classes),
    signals:shape(2)
  )
end

---@param engine Engine
---@param signals Matrix of whole samples
---@return Matrix
function inference.of_samples(engine, signals)
  local parameters, all = engine.content.parameters, nil
  for columns in inference.blocks(engine, signals) do
    local scores = predictors.score_samples(parameters, signals:columns(columns), engine.predictor)
    all = all or native.zeros(scores:shape(1), signals:shape(2), { dtype = scores:dtype() })
    all:set(":", columns, scores)
  end
  return every_class(engine.content, all)
end

---@param engine Engine
---@param batch Batch
---@param as_probabilities? boolean
---@param sums? Matrix from `sums_of`
---@return Matrix
local function pixel_scores(engine, batch, as_probabilities, sums)
  local content, predictor = engine.content, engine.predictor
  local scores, regions
  if predictor.costs then
    scores = threshold.scores(
      content.threshold,
      predictor.costs(content.parameters, batch),
      batch.grid,
      sums
    )
    if as_probabilities then scores = threshold.probabilities(content.threshold, scores) end
  else
    scores, regions = predictor.scores(content.parameters, batch)
    if not regions then
      scores = native.smooth_grid(scores, batch.grid, content.prediction.smooth)
    end
    if as_probabilities and not predictor.beliefs then
      scores = (scores - scores:logsumexp(1)):exp()
    end
  end
  scores = every_class(content, scores, as_probabilities or predictor.beliefs)
  return regions and scores:columns(regions:reshape(1, -1))
    or upsampling.to_pixels(scores, batch, content.prediction.contrast)
end

---A stretch of one side: the pixels that it reads, those of them that it decides, and its points.
---@class Stretch
---@field read Matrix
---@field kept Matrix from the first that it reads
---@field first integer the first point's pixel, likewise
---@field points integer
---@field own Matrix those of them that lie in the pixels which it decides

---@param length integer
---@param first integer
---@param points integer
---@param prediction Prediction
---@return Stretch[]
local function stretches(length, first, points, prediction)
  local step = prediction.step
  local margin = math.ceil(prediction.radius / step)
  -- Features take memory by the pixel too, so a coarse grid gets fewer points.
  local most = math.min(prediction.tile or TILE_POINTS, math.max(margin, TILE_PIXELS // step))
  local count, list = points <= most + 2 * margin and 1 or math.ceil(points / most), {}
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
      own = native.range(from - wide_from + 1, to - wide_from),
    }
  end
  return list
end

---@class Tile
---@field down Stretch
---@field across Stretch

---@param engine Engine
---@param whole Scene with its bands as they were read
---@param tile Tile
---@param step? integer a coarser one
---@return Batch
local function batch_of(engine, whole, tile, step)
  local down, across, rows, cols = tile.down, tile.across, whole.image:shape()
  ---@param image Image
  ---@return Image
  local function cut(image)
    return #down.read == rows and #across.read == cols and native.type(image) == "Image" and image
      or image:slice(down.read, across.read)
  end
  local scene = features.scene(engine.extractor, cut(whole.image))
  scene.motion = motion.part(whole.motion, cut, 1)
  scene.frame =
    { top = down.read:get(1) - 1, left = across.read:get(1) - 1, rows = rows, cols = cols }
  local grid = step and native.grid(scene.image, { step = step })
    or {
      rows = down.points,
      cols = across.points,
      top = down.first,
      left = across.first,
      step = engine.content.prediction.step,
      image_rows = #down.read,
      image_cols = #across.read,
    }
  return features.extract(engine.extractor, scene, grid)
end

---@param engine Engine
---@param image Image
---@return Tile[]
local function tiles_of(engine, image)
  local prediction, tiles = engine.content.prediction, {}
  local function along(length)
    local grid = native.grid(native.zeros(length, 1), { step = prediction.step })
    return stretches(length, grid.top, grid.rows, prediction)
  end
  for _, across in ipairs(along(image:shape(2))) do
    for _, down in ipairs(along(image:shape(1))) do
      tiles[#tiles + 1] = { down = down, across = across }
    end
  end
  return tiles
end

---The mean signal of a whole image, which its tiles must share if no seam is to show.
---@param engine Engine
---@param whole Scene
---@param tiles Tile[]
---@return Matrix?
local function context_of(engine, whole, tiles)
  if #tiles == 1 or not engine.content.parameters.context then return nil end
  local means = {}
  for index, tile in ipairs(tiles) do
    means[index] = batch_of(engine, whole, tile, CONTEXT_SIDE).signals:mean(2)
    collectgarbage()
  end
  return native.hcat(means):mean(2)
end

---What a threshold that follows the image needs of all its tiles. The costs are computed again
---afterwards, since keeping them would take memory that grows with the image.
---@param engine Engine
---@param whole Scene
---@param tiles Tile[]
---@param context? Matrix
---@return Matrix?
local function sums_of(engine, whole, tiles, context)
  local chosen, sums = engine.content.threshold, nil
  if #tiles == 1 or not chosen or chosen.rule ~= "image" then return nil end
  for _, tile in ipairs(tiles) do
    collectgarbage()
    local batch = batch_of(engine, whole, tile)
    batch.context = context
    local costs = engine.predictor.costs(engine.content.parameters, batch)
    local own = (tile.down.own:t() + (tile.across.own - 1) * tile.down.points):reshape(1, -1)
    sums = threshold.sums(chosen, costs, batch.grid, own) + (sums or 0)
  end
  return sums
end

---Edges to the frame before, whose beliefs are settled, add to the unary energy: their weight times
---the chance that the pixel which a point came from had another label.
---@param engine Engine
---@param frame Frame
---@return (fun(grid: Grid, tile: Tile): Matrix)?
local function pull_of(engine, frame)
  local last, content = engine.last, engine.content
  if not (last and last.clip == frame.clip and last.position + 1 == frame.position) then
    return nil
  end
  local origins = motion.origins(frame)
  return function(grid, tile)
    local rows = tile.down.read(grid.top + grid.step * native.range(0, grid.rows - 1))
    local cols = tile.across.read(grid.left + grid.step * native.range(0, grid.cols - 1))
    return content.prediction.temporal
      * (1 - last.beliefs(content.present, origins(rows, cols):reshape(1, -1)))
  end
end

---Puts the scores of some pixels among those of the whole image.
---@param all? Matrix
---@param image Image
---@param scores Matrix
---@param rows Matrix
---@param cols Matrix
---@return Matrix
local function assemble(all, image, scores, rows, cols)
  local height, width = image:shape()
  if scores:shape(2) == height * width then return scores end
  all = all or native.zeros(scores:shape(1), height * width, { dtype = scores:dtype() })
  return all:set(":", (rows:t() + (cols - 1) * height):reshape(1, -1), scores)
end

---@param content ModelContent
---@param part Pixelwise
---@param frame Frame
---@param image Image in place of the frame's
---@return function
local function labeller_of(content, part, frame, image)
  part.features.bands.factor = content.features.bands.factor
  return pixelwise.labeller(part, options.merge(frame, { image = image }), #content.present)
end

---@param engine Engine
---@param frame Frame
---@param receive fun(scores: Matrix, rows: Matrix, cols: Matrix, contacts: Matrix?)
local function each_pixelwise_part(engine, frame, receive)
  local content, height, width = engine.content, frame.image:shape()
  local image =
    bands.admit(content.features.bands, frame.image, content.features.normalise == "picture")
  local label = labeller_of(content, content --[[@as Pixelwise]], frame, image)
  label(native.range(1, height), native.range(1, width), function(chances, rows, cols, contacts)
    receive(every_class(content, chances, true), rows, cols, contacts)
  end)
end

---@param engine Engine
---@param frame Frame
---@param as_probabilities boolean
---@param receive fun(scores: Matrix, rows: Matrix, cols: Matrix)
local function each_grid_part(engine, frame, as_probabilities, receive)
  local content = engine.content
  local image = bands.admit(engine.extractor.record.bands, frame.image)
  local fine = content.fine and labeller_of(content, content.fine, frame, image)
  local tiles, whole =
    tiles_of(engine, image), { image = image, motion = features.motion(engine.extractor, frame) }
  local context, pull, beliefs = context_of(engine, whole, tiles), pull_of(engine, frame), nil
  local sums = sums_of(engine, whole, tiles, context)
  ---@param tile Tile
  local function label(tile)
    local batch, down, across = batch_of(engine, whole, tile), tile.down, tile.across
    batch.context, batch.pull = context, pull and pull(batch.grid, tile)
    local scores, rows, cols =
      pixel_scores(engine, batch, as_probabilities, sums),
      down.read(down.kept),
      across.read(across.kept)
    if #tiles > 1 then
      scores = scores:columns((down.kept:t() + (across.kept - 1) * #down.read):reshape(1, -1))
    end
    if fine then
      local finer = nil
      fine(rows, cols, function(chances, own_rows, own_cols)
        local places = (own_rows - rows:get(1) + 1):t() + (own_cols - cols:get(1)) * #rows
        finer = (finer or (0 * scores)):set(
          ":",
          places:reshape(1, -1),
          every_class(content, chances, true)
        )
      end)
      scores = scores + content.fine.share * (finer - scores)
    end
    if frame.clip and engine.content.prediction.temporal > 0 then
      beliefs = assemble(beliefs, frame.image, scores, rows, cols)
    end
    receive(scores, rows, cols)
  end
  for _, tile in ipairs(tiles) do
    label(tile) -- a call, so that nothing of the tile is still held when the collector runs
    if #tiles > 1 then collectgarbage() end
  end
  engine.last = beliefs
    and { clip = frame.clip, position = frame.position, beliefs = beliefs:copy() }
end

---A rectangle of an image. Its matrices have a column for each pixel.
---@class Part
---@field rows Matrix
---@field cols Matrix
---@field scores Matrix the greatest is the label's
---@field probabilities? Matrix if they were asked for, or cost nothing
---@field contacts? Matrix rows x columns: the probability that an object is near another

---@param engine Engine
---@param frame Frame
---@param with_probabilities boolean
---@param receive fun(part: Part)
function inference.each_part(engine, frame, with_probabilities, receive)
  local fitted = engine.content.calibration
  local weighed = (fitted or engine.weights) ~= nil
  local are_chances = with_probabilities
    or weighed
    or engine.predictor.pixels
    or engine.predictor.beliefs
  local function pass_on(scores, rows, cols, contacts)
    local chances = are_chances and scores or nil
    if weighed then
      scores, chances = calibration.apply(fitted, scores, engine.weights)
    end
    receive {
      scores = scores,
      probabilities = chances,
      rows = rows,
      cols = cols,
      contacts = contacts,
    }
  end
  if engine.predictor.pixels then
    each_pixelwise_part(engine, frame, pass_on)
  else
    each_grid_part(engine, frame, with_probabilities or weighed, pass_on)
  end
end

---Puts the contacts of a part, if it has any, among those of the whole frame.
---@param all? Matrix
---@param frame Frame
---@param part Part
---@return Matrix?
function inference.add_contacts(all, frame, part)
  local height, width = frame.image:shape()
  return part.contacts
    and (all or native.zeros(height, width, { dtype = "f32" })):set(
      part.rows,
      part.cols,
      part.contacts
    )
end

---@type Declaration
inference.threshold_option = {
  type = "fraction",
  help = "with two classes, the probability above which a pixel is the object; by default the model's own",
}

---The engine with a threshold on the object's probability, if there is one.
---@param engine Engine
---@param at? number
---@return Engine
function inference.with_threshold(engine, at)
  return at
      and options.merge(engine, { weights = calibration.weights_at(engine.content.coding, at) })
    or engine
end

---The label of each pixel, and if they are `wanted` its scores or probabilities.
---@param engine Engine
---@param frame Frame
---@param wanted? "scores"|"probabilities"
---@param with_contacts? boolean
---@return Matrix labels
---@return Matrix? scores
---@return Matrix? contacts if the model knows them
function inference.run(engine, frame, wanted, with_contacts)
  local height, width = frame.image:shape()
  local labels, all, contacts = native.zeros(height, width, { dtype = "i32" }), nil, nil
  inference.each_part(engine, frame, wanted == "probabilities", function(part)
    local rows, cols = part.rows, part.cols
    labels:set(rows, cols, part.scores:argmax(1):reshape(#rows, #cols))
    if wanted then all = assemble(all, frame.image, part[wanted], rows, cols) end
    if with_contacts then contacts = inference.add_contacts(contacts, frame, part) end
  end)
  return gaps.void(labels, gaps.of(frame.image)), all, contacts
end

return inference
