-- The recipe for segmenting. Where the data call for it, `dense` takes the place of this grid model, or
-- joins it. The grid model has class dictionaries on texture, colour and position. The
-- first half of the rounds lowers the log-loss of points pooled from many windows; the second
-- trains through mean field, on a graph with long, contrast-sensitive edges.
local dictum = require "dictum"

local merge = dictum.options.merge

local predictor = dictum.predictor "field"
local shared = dictum.options.shared("field", "field_loss", "coder", "calibration")

local segment = { task = "segmentation", sharded = true, finer = "dense" }
segment.fixed = { "atoms", "reach", "superpixels" }

segment.options = merge(shared, {
  model = {
    default = "auto",
    type = "auto|grid|dense|both",
    help = "auto looks at the data, but any option of the grid model selects that",
  },
  minutes = {
    type = "positive",
    role = "minutes",
    help = "train for about this long, in place of `iterations`",
  },
  features = {
    type = "any",
    help = "as for other recipes; by default chosen, with `size` and `scales`, on held-out images",
  },
  root = merge(dictum.options.shared("segmentation").root, { default = true }),
  jitter = merge(shared.jitter, { default = 0.25 }),
  coverage = merge(shared.coverage, { default = 1 / 3 }),
  atoms = {
    type = "count",
    help = "in the dictionary of each class; by default 64, or 32 for more than 8 classes",
  },
  sparsity = { default = 4, type = "count", help = "the most atoms in a code" },
  reach = { default = 8, type = "natural", help = "the longest edge, in points" },
  superpixels = {
    default = 0,
    type = "natural",
    help = "put the field on superpixels of this side in pixels, in place of the grid",
  },
  balance = {
    default = 0.35,
    type = "fraction",
    role = "balance",
    help = "a class's weight is its share to the power of minus this",
  },
  prior = {
    default = 0.6,
    type = "nonnegative",
    help = "the weight of which classes the whole image seems to hold; it needs 20 images",
  },
  iterations = { default = 12, type = "natural", help = "rounds of windows" },
  rate = {
    default = 0.003,
    type = "positive",
    help = "Adam's first rate for the atoms; through the field, that over the number of classes",
  },
  samples = { default = 100000, type = "count", help = "points pooled in a round" },
  contrast = {
    type = "nonnegative",
    role = "contrast",
    help = "of edge-aware upsampling, or 0 for none; by default fitted",
  },
  points = merge(shared.points, { default = 2000 }),
})

-- Position and wide patches help with objects and scenes, but on textures they are learnt by heart.
segment.alternatives = {
  { features = "sift+colour+colour:size=160:weight=0.5+gradients+position:weight=0.6", scales = 4 },
  { features = "sift+colour:weight=0.5+gradients:weight=0.5", size = 16, scales = 3 },
  { features = "sift:weight=0.3+colour+gradients:weight=0.4", size = 16 },
}
segment.trial =
  { iterations = 2, windows = 16, samples = 20000, atoms = 32, prior = 0, superpixels = 0 }

local PRIOR_IMAGES, LEAST_STEPS, WINDOWS_A_STEP = 20, 32, 4
local WIDTHS = { colour = { 0.03, 0.12 }, texture = { 0.25 } } -- of the edges' kernels

---@param data Batches
---@param options table
---@return table
function segment.init(data, options)
  local classes, offsets =
    #data.classes, options.superpixels > 0 and 1 or #predictor.offsets(options.reach)
  local x = {
    dictionaries = data:learn {
      atoms = options.atoms or classes > 8 and 32 or 64,
      method = "kmeans",
      iterations = 5,
    },
    log_sharpness = math.log(20),
    bias = dictum.zeros(classes, 1, { dtype = "f32" }),
    strengths = dictum.full(
      1 + #WIDTHS.colour + #WIDTHS.texture,
      offsets,
      0.25 / math.max(1, offsets),
      { dtype = "f32" }
    ),
  }
  local former, numbers = data:former()
  if not (former and numbers and former.strengths) then return { x = x } end
  local known = numbers:find()
  x.log_sharpness, x.strengths = former.log_sharpness, former.strengths
  x.bias:set(known, 1, former.bias:rows(numbers(known)))
  return { x = x, has_unaries = #known == classes }
end

local LEAST_SLOPE = 1e-3

---The costs as they are, but slopes far below the greatest count as 0. Most classes are no rival
---for a point, and the coder's adjoint then passes over them.
local rivals_only = dictum.operation {
  forward = function(costs)
    return costs
  end,
  adjoint = function(slopes)
    local sizes = slopes:abs()
    return slopes:mul(sizes:ge(LEAST_SLOPE * sizes:max()))
  end,
}

---@param x table
---@param options table
---@return table
local function parameters(x, options)
  return merge(x, {
    predictor = "field",
    offsets = predictor.offsets(options.reach),
    widths = WIDTHS,
    unrolled = options.unrolled,
    superpixels = options.superpixels > 0 and options.superpixels or nil,
  })
end

---@param x table
---@param points Batch
---@param data Batches
---@return CodedBatch
local function code(x, points, data)
  local batch = dictum.code_batch(x.dictionaries, points, data:coder())
  if #data.classes > 2 then batch.costs = rivals_only(batch.costs) end
  return batch
end

---@alias Stage {loss: function, batches: function, atom_rate: number, group: integer}

---The first stage: the log-loss of the unaries alone, on points from many windows at once.
---@param iteration integer
---@param data Batches
---@param options table
---@return Stage
local function on_points(iteration, data, options)
  local function loss(x, points)
    local batch = code(x, points, data)
    local scores = -predictor.unary(x, batch) --[[@as Matrix]]
    return (scores:logsumexp(1) - scores:pick(batch.labels)):mul(batch.weights):sum()
  end
  local size = math.min(1024, math.ceil(options.samples / LEAST_STEPS))
  return { loss = loss, batches = data:pooled(size, iteration), atom_rate = options.rate, group = 1 }
end

---The second stage: the log-loss of the field's beliefs, on a few windows at a step.
---@param iteration integer
---@param data Batches
---@param options table
---@return Stage
local function through_field(iteration, data, options)
  local settings = {
    loss = options.loss,
    unrolled = options.unrolled,
    terms = options.terms,
    iteration = iteration,
  }
  local function loss(x, window)
    local nodes = predictor.nodes(parameters(x, options), code(x, window, data))
    return dictum.training.field_loss(
      predictor.field(parameters(x, options), nodes),
      nodes,
      settings
    )
  end
  local group = math.max(WINDOWS_A_STEP, data.sharded and dictum.cluster.size() or 1)
  return {
    loss = loss,
    batches = data:windows(iteration),
    atom_rate = options.rate / #data.classes,
    group = group,
  }
end

---Each stage has half of the rounds, and its own run of Adam, whose rate falls to 0. A former model of the
---same classes needs only the second.
---@param state table
---@param data Batches
---@param options table
---@return table
function segment.step(state, data, options)
  local begin, round, rounds =
    on_points, state.iteration, state.has_unaries and 0 or options.iterations // 2
  if round > rounds then
    begin, round, rounds = through_field, round - rounds, options.iterations - rounds
  end
  local stage = begin(state.iteration, data, options)
  local x, memory, objective =
    dictum.optim.descend(stage.loss, state.x, round > 1 and state.memory or nil, stage.batches, {
      rate = {
        dictionaries = stage.atom_rate,
        log_sharpness = 0.02,
        bias = 0.01,
        strengths = 0.008,
      },
      scale = 1 - (round - 1) / rounds,
      group = stage.group,
      sharded = data.sharded,
      constraint = { dictionaries = "sphere" },
    })
  return { x = x, memory = memory, objective = objective }
end

---The prior is fitted apart, since beside unaries that know the training images it would learn
---nothing.
---@param state table
---@param data Batches
---@param options table
---@return table
function segment.finish(state, data, options)
  local context = options.prior > 0 and #data >= PRIOR_IMAGES and dictum.training.presence(data)
    or nil
  return merge(parameters(state.x, options), { context = context, prior = options.prior })
end

return segment
