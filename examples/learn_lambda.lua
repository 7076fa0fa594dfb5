-- Learns the lasso's lambda on validation data, by its gradient through the codes. The aim is to recover
-- clean signals from noisy ones, and the variable is lambda's logarithm, which keeps it above 0.
local D = dictum.dictionary(dictum.randn(32, 64):normalise())

local function signals(count)
  local clean = D * dictum.randn(64, count):mul(dictum.rand(64, count):lt(0.06))
  return { clean = clean, noisy = clean + 0.1 * dictum.randn(32, count) }
end
local validation, test = signals(500), signals(2000)

local function error_on(set, logarithm)
  local S = dictum.lasso(D, set.noisy, { lambda = logarithm:exp() })
  return (D * S - set.clean):pow(2):sum(1):mean()
end

local start = dictum.matrix { 0 }
local best = dictum.optim.lbfgs(function(logarithm)
  return error_on(validation, logarithm)
end, start, { iterations = 10 })
for _, logarithm in ipairs { start, best, best - 0.5, best + 0.5 } do
  print(("lambda %.3f: test error %.4f"):format(logarithm:exp():get(1), error_on(test, logarithm)))
end
