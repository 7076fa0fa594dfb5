-- Scores a model on labelled images, one image in memory at a time.
local boxes = require "dictum.dataset.boxes"
local calibration = require "dictum.model.calibration"
local counting = require "dictum.model.counting"
local descriptors = require "dictum.extract.descriptors"
local images = require "dictum.dataset.images"
local inference = require "dictum.model.inference"
local matching = require "dictum.model.matching"
local metrics = require "dictum.model.metrics"
local native = require "dictum.native"
local objects = require "dictum.model.objects"
local options = require "dictum.base.options"
local pixel_size = require "dictum.dataset.pixel_size"
local progress = require "dictum.base.progress"
local regression = require "dictum.model.regression"
local score_tables = require "dictum.model.score_tables"
local text = require "dictum.base.text"

local evaluate = {}

---@type Declarations
evaluate.options = options.merge(objects.options, {
  threshold = inference.threshold_option,
  objects = {
    type = "boolean",
    help = "also match objects; by default if the masks are of instances",
  },
  tolerance = {
    default = 2,
    type = "nonnegative",
    help = "pixels by which an outline may be off, up to 50",
  },
})

local MOST_LISTED_CLASSES, MOST_TOLERANCE = 256, 50

---@class Tally
---@field names string[]
---@field confusion? Matrix
---@field outlines? Matrix from `match_outlines`
---@field ranked integer[] the classes whose margins are binned
---@field bins table<integer, Matrix>
---@field by_probability? boolean the margins are those of probabilities
---@field gaps? Matrix from `calibration.gaps`
---@field objects? Matches
---@field pictures Scores[] the worst first
---@field truth? Matrix of whole samples
---@field predicted? Matrix
---@field errors? Matrix of a regression, less the truth

---@param tally Tally
---@param truth Matrix
---@param scores Matrix
local function rank(tally, truth, scores)
  local classes = #tally.names
  for _, class in ipairs(tally.ranked) do
    local rival = classes == 2 and scores:row(3 - class)
      or scores:rows(native.range(1, classes):ne(class)):max(1)
    tally.bins[class] =
      native.bin_scores(tally.bins[class], truth, scores:row(class) - rival, class)
  end
end

---@param tally Tally
---@param truth Matrix
---@param predicted Matrix
---@return Matrix confusion of these alone
local function add(tally, truth, predicted)
  local counts = native.confusion(truth, predicted, { classes = #tally.names })
  tally.confusion = tally.confusion and tally.confusion + counts or counts
  return counts
end

---@param tally Tally
---@param engine Engine
---@param data Dataset
local function add_samples(tally, engine, data)
  local signals = text.within(data.source, descriptors.signals, engine.extractor, data)
  local truth, predicted = data:labels(), {}
  for columns in inference.blocks(engine, signals) do
    local scores = inference.of_samples(engine, signals:columns(columns))
    predicted[#predicted + 1] = scores:argmax(1)
    rank(tally, truth(columns), scores)
  end
  tally.truth, tally.predicted = truth, native.hcat(predicted)
  add(tally, truth, tally.predicted)
end

---Whether one picture's scores come before another's: by the object's Dice, or else by the mean IoU.
---@param a Scores
---@param b Scores
---@return boolean
function evaluate.is_worse(a, b)
  local first, second = a.dice or a.mean_iou, b.dice or b.mean_iou
  return first < second or first == second and a.name < b.name
end

---@param tally Tally
---@param engine Engine
---@param frame Frame
---@param mask Matrix
---@return Matrix labels
---@return Matrix? contacts
local function label_image(tally, engine, frame, mask)
  local labels, contacts = mask:copy(), nil
  inference.each_part(engine, frame, false, function(part)
    local rows, cols, chances = part.rows, part.cols, part.probabilities
    local truth = mask(rows, cols):reshape(1, -1)
    tally.by_probability = chances and #tally.names == 2
    rank(tally, truth, tally.by_probability and chances or part.scores)
    tally.gaps = chances and calibration.gaps(chances, truth) + (tally.gaps or 0)
    labels:set(rows, cols, part.scores:argmax(1):reshape(#rows, #cols))
    contacts = inference.add_contacts(contacts, frame, part)
  end)
  return labels, contacts
end

---A function that takes the labels of each image in turn, and gives the matches of each picture or
---volume as it is complete. Only labelled pixels count.
---@param content ModelContent
---@param data Dataset
---@param given table<string, any>
---@return fun(index: integer, labels: Matrix, contacts: Matrix?): Matches?
local function matcher(content, data, given)
  local counter, stack, truths = nil, nil, {}
  return function(index, labels, contacts)
    local item = data.items[index]
    if not (counter and stack and item.stack == stack) then
      local size = type(item.image) == "string" and pixel_size.of(item.image --[[@as string]])
        or nil
      counter, stack, truths = counting.new(content, given, item.stack, size), item.stack, {}
    end
    truths[#truths + 1] = images.instances(data, index, objects.labels(content.coding, given.of))
    local found = counter:add(labels, contacts)
    if not found then return nil end
    local truth = native.connected_pieces(
      objects.volume(truths) --[[@as Matrix]],
      { least_size = given.least_size }
    )
    truths = {}
    return matching.match_objects(truth, found.ids)
  end
end

---@param tally Tally
---@param engine Engine
---@param data Dataset
---@param settings table<string, any>
---@return number[] hits for each frame of a clip that has a true box, 1 if that was found
local function add_images(tally, engine, data, settings)
  local hits, bar <close> = {}, progress.start("scoring", #data)
  local counted, classes = options.pick(objects.options, settings), #tally.names
  local wanted = settings.objects
    or settings.objects == nil and (data.coding.instances or next(counted))
  local match = wanted and matcher(engine.content, data, counted)
  for index = 1, #data do
    local mask = data:labels(index)
    local frame = (mask:any() or data.clips or match) and images.frame(data, index)
    local labels, contacts = mask, nil
    if frame then
      labels, contacts = text.all_within(data:name(index), label_image, tally, engine, frame, mask)
    end
    local matches = match and match(index, labels:mul(mask:gt(0)), contacts) or nil
    tally.objects = matches and matching.add(tally.objects, matches) or tally.objects
    local outlines = native.match_outlines(mask, labels, classes, settings.tolerance)
    tally.outlines = outlines + (tally.outlines or 0)
    if frame and mask:any() then
      local own = metrics.from_confusion(add(tally, mask, labels))
      metrics.add_outlines(own, outlines)
      own.name, own.objects, own.classes = data:name(index), not frame.stack and matches or nil, {}
      table.insert(tally.pictures, own)
      if settings.observe then settings.observe(own, frame.image, mask, labels) end
    end
    local box = data.clips and native.bounding_box(mask:gt(1))
    hits[#hits + 1] = box and (boxes.overlap(box, boxes.predicted(labels)) > 0.5 and 1 or 0) or nil
    bar:advance()
  end
  table.sort(tally.pictures, evaluate.is_worse)
  return hits
end

---A row with each sample's or picture's part in a score, for pairing with another model's; nil if it has no parts.
---@param tally Tally
---@param key string
---@return Matrix?
function evaluate.of_each(tally, key)
  if tally.errors then
    return (key == "mae" and tally.errors:abs() or tally.errors:pow(2)):mean(1)
  end
  local truth, values = tally.truth, {}
  if truth then
    local right = truth:eq(tally.predicted):astype "f64"
    return key == "accuracy" and right
      or key == "mean_class_accuracy" and right:div(tally.confusion:sum(2):t()(truth))
      or nil
  end
  local pictures = table.move(tally.pictures, 1, #tally.pictures, 1, {})
  table.sort(pictures, function(a, b)
    return a.name < b.name
  end)
  for index, picture in ipairs(pictures) do
    values[index] = picture[key]
  end
  return values[1] and native.matrix(values)
end

---@param engine Engine
---@param data Dataset with the model's labels
---@param settings? table its options; `curves` to rank every class, and `observe` to be shown each image's
---scores, picture, truth and labels
---@return Scores
---@return Tally
function evaluate.run(engine, data, settings)
  if data.task == "regression" then
    return regression.evaluate(engine, data --[[@as Samples]])
  end
  settings = options.merge({ tolerance = evaluate.options.tolerance.default }, settings)
  if settings.tolerance > MOST_TOLERANCE then
    text.fail("the tolerance must be from 0 to %d, not %s", MOST_TOLERANCE, settings.tolerance)
  end
  local names, curves = engine.content.coding.classes, settings.curves
  local ranked = #names == 2 and { 2 } or curves and native.range(1, #names):tolist() or {}
  local tally, whole =
    { names = names, ranked = ranked, bins = {}, pictures = {} }, data.task == "classification"
  if whole then add_samples(tally, engine, data) end
  local hits = whole and {} or add_images(tally, engine, data, settings)
  tally.confusion = tally.confusion or native.zeros(#names, #names)
  local scores = text.within(data.source, metrics.from_confusion, tally.confusion)
  for label, class in ipairs(scores.classes) do
    class.name, class.predicted = names[label], math.tointeger(tally.confusion:column(label):sum())
    if whole then
      class.iou, scores.mean_iou = nil, nil
    end
  end
  if not whole then metrics.add_outlines(scores, tally.outlines) end
  scores.unlabelled = whole and (data --[[@as Samples]]).unlabelled or nil
  if scores.unlabelled then
    local left_out = text.count(scores.unlabelled, "sample")
    progress.note("warning: %s: the scores leave out %s with no label", data.source, left_out)
  end
  scores.box_hit_rate, scores.objects = hits[1] and native.mean(hits), tally.objects
  scores.calibration_error = tally.gaps and tally.gaps:abs():sum() / tally.confusion:sum()
  if #names <= MOST_LISTED_CLASSES then scores.confusion = tally.confusion:totable() end
  if #names == 2 and scores.classes[2].count > 0 then
    scores.eer = native.binned_eer(tally.bins[2])
  end
  return setmetatable(scores, { __tostring = score_tables.report }), tally
end

return evaluate
