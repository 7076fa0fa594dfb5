-- The most accurate recipe for segmenting: class dictionaries on texture, colour and position,
-- trained through mean field on a graph with long, contrast-sensitive edges.
local coder = require "dictum.coder"
local dictum = require "dictum"
local features = require "dictum.features"
local field_loss = require "dictum.field_loss"
local merge, pick = require("dictum.options").merge, require("dictum.options").pick
local predictor = require "dictum.predictors.field"
local windows = require "dictum.windows"

local segment = { task = "segmentation" }

segment.options = merge(field_loss.options, windows.options, {
  features = merge(features.options.features, { default = "sift+colour+gradients+position" }),
  scales = merge(features.options.scales, { default = 3 }),
  root = merge(features.options.root, { default = true }),
  jitter = merge(windows.options.jitter, { default = 0.25 }),
  flip = merge(windows.options.flip, { default = false }),
  atoms = { type = "count", help = "in the dictionary of each class; by default 64, or 32 for more than 8 classes" },
  sparsity = { default = 3, type = "count", help = "the most atoms in a code" },
  reach = { default = 4, type = "natural", help = "the longest edge, in points" },
  balance = { default = 0.25, type = "fraction", help = "a class's weight is its share to the power of minus this" },
  iterations = { default = 10, type = "natural", help = "rounds of windows" },
  rate = { default = 0.003, type = "positive", help = "Adam's first rate for the atoms" },
  contrast = { type = "nonnegative", help = "of edge-aware upsampling, or 0 for none; by default fitted" },
  points = { default = 2000, type = "count", help = "the default `step` gives an image about this many" },
  predict_step = { type = "count", help = "pixels between points when predicting; by default `step`" },
  context_rate = 0, table_rate = 0, edge_rate = 0.003, sharp = 20,
})

---@param data Batches
---@param options table
---@return table
function segment.init(data, options)
  local classes, single = #data.classes, { dtype = "f32" }
  local atoms, offsets = options.atoms or classes > 8 and 32 or 64, #predictor.offsets(options.reach)
  local dictionaries = data:learn { atoms = atoms, method = "kmeans", iterations = 10 }
  return {
    x = {
      dictionaries = dictionaries,
      log_sharpness = math.log(options.sharp),
      bias = dictum.zeros(classes, 1, single),
      strengths = dictum.full(predictor.KERNELS, offsets, 0.25 / math.max(1, offsets), single),
      context = options.context_rate > 0 and dictum.zeros(classes, dictionaries[1]:shape(1), single) or nil,
      pairwise = options.table_rate > 0 and 1 - dictum.eye(classes) or nil,
    },
  }
end

---@param state table
---@param _ Batches
---@param options table
---@return table
function segment.finish(state, _, options)
  return merge(state.x, { predictor = "field", offsets = predictor.offsets(options.reach), unrolled = options.unrolled })
end

---@param state table
---@param data Batches
---@param options table
---@return table
function segment.step(state, data, options)
  local function loss(x, window)
    local batch = dictum.code_batch(x.dictionaries, window, pick(coder.options, options))
    return field_loss.loss(predictor.field(segment.finish({ x = x }, data, options), batch), batch, options, state.iteration)
  end
  local x, memory, objective = dictum.optim.descend(loss, state.x, state.memory, data:windows(state.iteration), {
    rate = { dictionaries = options.rate, log_sharpness = 0.02, bias = 0.02, strengths = options.edge_rate, context = state.x.context and options.context_rate, pairwise = state.x.pairwise and options.table_rate },
    scale = 1 - (state.iteration - 1) / options.iterations,
    constraint = { dictionaries = "sphere" },
  })
  return { x = x, memory = memory, objective = objective }
end

return segment
