local near = require("support").near

describe("metrics", function()
  it("leave out what is not labelled", function()
    local scores = dictum.score({ 1, 1, 2, 2, 0 }, { 1, 2, 2, 2, 1 })
    near(
      { 0.75, 0.75, 7 / 12, 0.5 },
      { scores.accuracy, scores.mean_class_accuracy, scores.mean_iou, scores.majority_baseline }
    )
    near({ { 1, 1 }, { 0, 2 } }, dictum.confusion({ 1, 1, 2, 2, 0 }, { 1, 2, 2, 2, 1 }))
  end)

  it("trace precision against recall", function()
    local truth, scores = { 2, 1, 2, 1, 0 }, { 0.9, 0.8, 0.7, 0.1, 5 }
    local precision, recall, thresholds = dictum.precision_recall(truth, scores)
    near(
      { { 1, 1 / 2, 2 / 3, 1 / 2 }, { 0.5, 0.5, 1, 1 }, { 0.9, 0.8, 0.7, 0.1 } },
      dictum.vcat(precision, recall, thresholds)
    )
    near(0.5, dictum.eer(truth, scores))
  end)

  it("give tied scores the EER of chance", function()
    near(0.25, dictum.eer({ 2, 1, 1, 1 }, { 3, 3, 3, 3 }))
  end)

  it("find the EER from a tally as from the sorted scores", function()
    local native = require "dictum.native"
    local truth = dictum.rand(1, 20000, { seed = 1 }):gt(0.8) + 1
    local scores = dictum.randn(1, 20000, { seed = 2 }) + truth
    local positives = truth:eq(2):sum()
    local top = scores:argsort { descending = true }("1:" .. math.tointeger(positives))
    local expected = truth(top):eq(2):mean()
    near(expected, dictum.eer(truth, scores))
    near(expected, native.binned_eer(native.bin_scores(nil, truth, scores, 2)), 1e-3)
  end)
end)
