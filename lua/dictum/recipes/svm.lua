-- A linear support vector machine on the signals, with each class against the rest.
local dictum = require "dictum"

local svm = { task = "classification" }

svm.options = {
  C = { default = 10, type = "positive", help = "the weight of the losses beside |w|^2 / 2" },
  iterations = { default = 0, type = "natural", help = "there is nothing to iterate" },
}

---@param data Batches
---@param options table
---@return table
function svm.init(data, options)
  local classifier, bias =
    dictum.svm(data:sample().signals, data:sample().labels, { C = options.C })
  return { classifier = classifier, bias = bias }
end

function svm.step() end

---@param state table
---@return table
function svm.finish(state)
  return { predictor = "plane", classifier = state.classifier, bias = state.bias }
end

return svm
