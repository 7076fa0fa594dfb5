-- The super-latent structured SVM (Khan, thesis, chapter 4). Each round completes the codes with the
-- true labels, fits the dictionary to them by MOD, and then fits w. Scheme "4.2" fits w to completed
-- codes, and scheme "4.8" to the lasso's, which are those that prediction sees.
local dictum = require "dictum"
local latent = require "dictum.latent"
local max_margin = require "dictum.max_margin"
local merge = require("dictum.options").merge

local superlatent = { task = "segmentation" }

superlatent.options = merge(max_margin.options, {
  scheme = { default = 4.8, type = "number", help = "the thesis's figure: 4.2 or 4.8" },
  complete = { default = "violated", type = "violated|all", help = "the points whose codes MOD gets completed: those inside the margin, or as in the thesis all" },
  spatial = { default = false, type = "boolean", help = "use the term on the edges" },
  eta = { default = 1, type = "nonnegative", help = "how fast the likeness of two signals falls" },
  first_alpha = { default = 0.002, type = "nonnegative", help = "the weight of the score in completion, at the first round" },
  alpha = { default = 0.02, type = "nonnegative", help = "at the last round" },
  iterations = { default = 15, type = "natural", help = "rounds" },
  passes = { default = 2, type = "count", help = "of subgradient steps over the windows of a round" },
  rate = { default = 4, type = "positive", help = "of the first round's steps, over C times a window's points" },
})

---@param data Batches
---@param options table
---@return table
function superlatent.init(data, options)
  if options.scheme ~= 4.2 and options.scheme ~= 4.8 then error("superlatent: scheme must be 4.2 or 4.8", 0) end
  local D, W, b = max_margin.start(data, options)
  return { dictionary = D, w = dictum.vcat(dictum.hcat(W, b):reshape(-1, 1), { 0 }) }
end

---@param w Matrix
---@param atoms integer
---@param alpha number
---@param lambda number
---@return number alpha no more than keeps completion bounded, with alpha |W| below lambda
local function bounded(w, atoms, alpha, lambda)
  return math.min(alpha, 0.9 * lambda / math.max(1e-30, latent.unpack(w, atoms).classifier:abs():max()))
end

---@param state table
---@param data Batches
---@param options table
---@return table
function superlatent.step(state, data, options)
  local D, w, classes, fields = state.dictionary, state.w, #data.classes, {}
  local alpha = dictum.schedule.linear(options.first_alpha, options.alpha, options.iterations)(state.iteration)
  local function settings(field, more)
    local common = { w = w, alpha = bounded(w, D:shape(2), alpha, options.lambda), lambda = options.lambda, eta = options.eta }
    return merge(common, { edges = options.spatial and field.edges or nil, init = field.codes }, more)
  end

  local signals, codes = {}, {}
  for window in data:windows(state.iteration) do
    local field, index = max_margin.labelled_part(window, classes), #fields + 1
    local plain = dictum.lasso(D, field.signals, { lambda = options.lambda })
    local completed = dictum.complete_codes(D, field.signals, field.labels, settings(field, { init = plain }))
    if options.complete == "violated" then
      local rivals = dictum.most_violated(D, field.signals, field.labels, settings(field, { init = plain, penalties = field.penalties, iterations = 0 }))
      completed = dictum.where(rivals:ne(field.labels), completed, plain)
    end
    fields[index], signals[index], codes[index] = field, field.signals, completed
    if index == options.windows then break end
  end
  D = dictum.mod_update(D, dictum.hcat(signals), dictum.hcat(codes), { constraint = "ball" })

  local objective, rate = 0, options.rate * (1 - (state.iteration - 1) / options.iterations)
  for _ = 1, options.passes do
    for _, field in ipairs(fields) do
      local X, graph = field.signals, { classes = classes, eta = options.eta, edges = options.spatial and field.edges or nil }
      field.codes = field.codes or dictum.lasso(D, X, { lambda = options.lambda })
      local true_codes = options.scheme == 4.2 and dictum.complete_codes(D, X, field.labels, settings(field)) or field.codes
      local labels, S, found = dictum.most_violated(D, X, field.labels, settings(field, { penalties = field.penalties, iterations = options.scheme == 4.2 and 1 or 0 }))
      -- One window stands for all of them.
      local C, info = options.C * #fields, nil
      w, info = dictum.ssvm_step(w, dictum.joint_features(true_codes, X, field.labels, graph), dictum.joint_features(S, X, labels, graph), { loss = found.loss, C = C, rate = math.min(1, rate / C / #labels) })
      w:set(#w, 1, math.max(0, w:get(#w)))
      objective = objective + info.objective / #fields / options.passes
    end
  end
  return { dictionary = D, w = w, alpha = alpha, objective = objective }
end

---@param state table
---@param _ Batches
---@param options table
---@return table
function superlatent.finish(state, _, options)
  return merge(latent.unpack(state.w, state.dictionary:shape(2)), { predictor = "latent", dictionaries = { state.dictionary }, eta = options.eta })
end

return superlatent
