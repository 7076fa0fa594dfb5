-- Scores a model on labelled images, one image in memory at a time.
local inference = require "dictum.inference"
local metrics = require "dictum.metrics"
local native = require "dictum.native"
local progress = require "dictum.progress"
local text = require "dictum.text"

local evaluate = {}

---@param engine Engine
---@param data Dataset with the model's labels
---@return Scores
---@return Matrix confusion
---@return Matrix? tally for two classes, of the margins of the second
function evaluate.segmentation(engine, data)
  local names = engine.content.coding.classes
  local confusion, tally = native.zeros(#names, #names), nil
  local bar <close> = progress.start("scoring", #data)
  for index = 1, #data do
    local mask = data:labels(index)
    text.within(data:name(index), inference.each_part, engine, data:image(index), false, function(scores, rows, cols)
      local truth = mask(rows, cols):reshape(1, -1)
      confusion = confusion + native.confusion(truth, scores:argmax(1), { classes = #names })
      if #names == 2 then tally = native.bin_scores(tally, truth, scores:row(2) - scores:row(1)) end
    end)
    bar:advance()
  end
  local scores = text.within(data.source, metrics.from_confusion, confusion)
  for label, class in ipairs(scores.classes) do
    class.name = names[label]
  end
  if tally and scores.classes[2].count > 0 then scores.eer = native.binned_eer(tally) end
  return scores, confusion, tally
end

---Scores as a table for people.
---@param scores Scores
---@return string
function evaluate.report(scores)
  local function shown(fraction)
    return fraction and text.percent(fraction) or "-"
  end
  local classes = { { "class", "count", "accuracy", "IoU" } }
  for label, class in ipairs(scores.classes) do
    classes[label + 1] =
      { class.name, tostring(class.count), shown(class.accuracy), shown(class.iou) }
  end
  local totals = {
    { "accuracy", shown(scores.accuracy) },
    { "majority baseline", shown(scores.majority_baseline) },
    { "mean class accuracy", shown(scores.mean_class_accuracy) },
    { "mean IoU", shown(scores.mean_iou) },
    scores.eer and { "EER (precision = recall)", shown(scores.eer) },
  }
  return text.columns(classes, true) .. "\n\n" .. text.columns(totals, true)
end

return evaluate
