-- Scores from a confusion matrix.
local native = require "dictum.native"
local text = require "dictum.base.text"

local metrics = {}

---@class ClassScores
---@field count integer labelled pixels or samples of the class
---@field accuracy? number absent if there are none
---@field iou? number absent if the class is neither present nor predicted
---@field dice? number likewise
---@field boundary_f? number absent if it has no outline, true or predicted
---@field name? string
---@field predicted? integer labelled pixels or samples that were given the class

---@class Scores
---@field accuracy number
---@field mean_class_accuracy number over the classes that are present
---@field box_hit_rate? number
---@field mean_iou? number over the classes that are present or predicted
---@field mean_dice? number likewise
---@field dice? number of the second of two classes
---@field boundary_f? number the mean over the classes
---@field majority_baseline number the accuracy of always giving the commonest class
---@field classes ClassScores[]
---@field unlabelled? integer samples that were left out, if any
---@field name? string of a picture
---@field calibration_error? number
---@field objects? Matches
---@field eer? number
---@field confusion? number[][]

---@param confusion Matrix true classes down, predicted ones across
---@return Scores
function metrics.from_confusion(confusion)
  local total = confusion:sum()
  if total == 0 then text.fail "nothing is labelled, so there is nothing to score" end
  local present, predicted = confusion:sum(2), confusion:sum(1)
  local classes, accuracies, overlaps = {}, {}, {}
  for class = 1, confusion:shape(1) do
    local right, count = confusion:get(class, class), present:get(class)
    local union = count + predicted:get(class) - right
    local scores = { count = math.tointeger(count) }
    if count > 0 then scores.accuracy = right / count end
    if union > 0 then scores.iou = right / union end
    classes[class] = scores
    accuracies[#accuracies + 1] = scores.accuracy
    overlaps[#overlaps + 1] = scores.iou
  end
  return {
    accuracy = confusion:trace() / total,
    mean_class_accuracy = native.mean(accuracies),
    mean_iou = native.mean(overlaps),
    majority_baseline = present:max() / total,
    classes = classes,
  }
end

---Adds Dice, and the harmonic mean of the precision and recall of outlines.
---@param scores Scores
---@param outlines Matrix from `match_outlines`
function metrics.add_outlines(scores, outlines)
  local dices, matches = {}, {}
  for label, class in ipairs(scores.classes) do
    local actual, found, predicted, right = table.unpack(outlines:column(label):tolist())
    local recall, precision = found / math.max(1, actual), right / math.max(1, predicted)
    class.dice = class.iou and 2 * class.iou / (1 + class.iou)
    class.boundary_f = actual + predicted > 0
        and 2 * precision * recall / math.max(1e-30, precision + recall)
      or nil
    dices[#dices + 1], matches[#matches + 1] = class.dice, class.boundary_f
  end
  -- Strokes have no outlines.
  scores.mean_dice, scores.boundary_f =
    native.mean(dices), outlines:row(1):any() and native.mean(matches) or nil
  scores.dice = #scores.classes == 2 and scores.classes[2].dice or nil
end

---The scores of labels in which 0 is known to mean not labelled.
---@param truth MatrixLike
---@param predicted MatrixLike
---@return Scores
function metrics.of_labelled(truth, predicted)
  local classes = 1
  for _, labels in ipairs { truth, predicted } do
    labels = native.matrix(labels)
    classes = math.max(classes, #labels > 0 and labels:max() or 0)
  end
  return metrics.from_confusion(native.confusion(truth, predicted, { classes = classes }))
end

---Scores predicted labels: `accuracy`, `mean_class_accuracy`, `mean_iou`, `majority_baseline`, and
---in `classes` the `count`, `accuracy` and `iou` of each. Places where the truth is 0 are left out,
---with a warning, and counted in `unlabelled`.
---@param truth MatrixLike
---@param predicted MatrixLike
---@return Scores
function metrics.score(truth, predicted)
  local scores = metrics.from_confusion(native.confusion(truth, predicted))
  local unlabelled = native.matrix(truth):eq(0):nnz()
  scores.unlabelled = unlabelled > 0 and unlabelled or nil
  return scores
end

return metrics
