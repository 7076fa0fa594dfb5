-- A score at every pixel, from a pyramid of convolutional sparse coders that is trained end to end on
-- crops, for the log-loss and soft Dice. Where labels are few, the codes must also fill in blanked
-- parts of the picture, which the unlabelled pixels teach.
local dictum = require "dictum"

local merge, optim = dictum.options.merge, dictum.optim

local predictor = dictum.predictor "dense"

local dense =
  { task = "segmentation", pixelwise = true, sharded = true, fixed = { "levels", "atoms" } }

dense.options = {
  levels = { default = 4, type = "count", help = "each half the size of the one before; at most 6" },
  atoms = {
    type = "count",
    help = "on the first level; by default 8, or more for many classes or bands",
  },
  steps = {
    default = 2,
    type = "count",
    help = "of ISTA, in the coders of the third level and past it",
  },
  unrolled = { default = 0, type = "natural", help = "iterations of mean field on top" },
  iterations = { default = 96, type = "natural", help = "rounds of training" },
  minutes = {
    type = "positive",
    role = "minutes",
    help = "train for about this long, in place of `iterations`",
  },
  calibrate = dictum.options.shared("calibration").calibrate,
  batches = {
    type = "count",
    help = "in a round; by default 28, or fewer for few labels or many atoms",
  },
  crops = { type = "count", help = "in a batch; by default 8, or fewer for many atoms" },
  crop = { default = 64, type = "count", help = "a crop's side" },
  turns = {
    type = "all|mirror|none",
    help = "of the crops; by default all, or fewer if classes differ in height or in direction",
  },
  augment = {
    default = 1,
    type = "nonnegative",
    help = "the strength of changes in brightness, contrast and noise",
  },
  balance = {
    default = 0.35,
    type = "fraction",
    help = "a class's weight is its share to the power of minus this",
  },
  reconstruction = {
    type = "nonnegative",
    help = "the weight of filling in; by default 0 for whole masks, and 0.5 to 6 as strokes get fewer",
  },
  terms = { type = "any", help = "more of them, which see each level's `codes` and `dictionaries`" },
  rate = { default = 0.0012, type = "positive", help = "the greatest step of an atom's entries" },
}

local MORE_ATOMS = { 0, 8, 24, 40, 56, 56 } -- on each level than on the first
local WARM_UP, DECAY, THRESHOLD_RATE, HEAD_RATE = 30, 0.1, 5, 16
local JITTER, NOISE, BLANKED, BLANK_SIDE, STROKES = 0.2, 0.6, 0.15, 4, 0.25
local CONTACT_WEIGHTS = { 1, 3 } -- a gap in a contact joins two objects
local F32 = { dtype = "f32" }

---The head of a former model, with the fresh one's entries for new classes.
---@param head table
---@param former table
---@param classes Matrix
---@return table
local function inherited(head, former, classes)
  local known, own = classes:find(), merge(head, { contact = head.contact and former.contact })
  own.bias = head.bias:copy():set(known, 1, former.bias:rows(classes(known)))
  for _, name in ipairs { "classifier", head.direct and "direct" } do
    own[name] = head[name]:copy():set(":", known, former[name]:columns(classes(known)))
  end
  local same = #former.bias == #classes and classes:eq(dictum.range(1, #classes)):all()
  own.pairwise = head.pairwise and same and former.pairwise or head.pairwise
  return own
end

---@param data LabelledCrops
---@param options table<string, any>
---@return table
function dense.init(data, options)
  local former, former_classes = data:former()
  if former then
    options.levels, options.atoms = #former.dictionaries, former.classifier:shape(1)
  end
  if options.levels > #MORE_ATOMS then error("dense: there are at most 6 levels", 0) end
  if options.crop % (1 << math.max(2, options.levels - 1)) ~= 0 then
    error("dense: `crop` must be a multiple of 4, and of 2 to the power of `levels` - 1", 0)
  end
  local classes, drawn = #data.classes, 0
  local first = options.atoms
    or (8 * math.min(4, math.ceil(math.max(classes + 1, data.channels) / 5)))
  local function random(length, atoms, variance)
    drawn = drawn + 1
    return math.sqrt(variance)
      * dictum.randn(length, atoms, merge(F32, { seed = 100 * options.seed + drawn }))
  end
  local dictionaries, thresholds, before = {}, {}, data.channels
  for level = 1, options.levels do
    local atoms, D, t = first + MORE_ATOMS[level], {}, { log_scale = math.log(0.1) }
    local function add(coder, channels)
      D[coder], t[coder] =
        random(9 * channels, atoms, 2 / 9 / channels), dictum.zeros(atoms, 1, F32)
    end
    add("down", before)
    if level > 1 then
      add("across", atoms)
      dictionaries[level - 1].synthesis = random(4 * before, atoms, 0.5 / atoms)
    end
    if level < options.levels then add("up", atoms) end
    dictionaries[level], thresholds[level], before = D, t, atoms
  end
  local head = {
    classifier = dictum.zeros(first, classes, F32),
    bias = ((1 - options.balance) * data.shares:log()):t():astype "f32",
    direct = data.channels > 3 and dictum.zeros(data.channels, classes, F32) or nil,
    pairwise = options.unrolled > 0 and dictum.zeros(25 * classes, classes, F32) or nil,
    decoder = dictum.zeros(first, data.channels, F32),
    contact = data.touching
        and { classifier = dictum.zeros(first, 2, F32), bias = dictum.zeros(2, 1, F32) }
      or nil,
  }
  if former then
    dictionaries, thresholds, head =
      former.dictionaries,
      former.thresholds,
      inherited(head, former, former_classes --[[@as Matrix]])
  end
  return { x = { dictionaries = dictionaries, rest = { thresholds = thresholds, head = head } } }
end

---@param x table
---@param options table<string, any>
---@return table
local function parameters_of(x, options)
  local steps = {}
  for level = 1, #x.dictionaries do
    steps[level] = level > 2 and options.steps or 1
  end
  local own = { dictionaries = x.dictionaries, thresholds = x.rest.thresholds, steps = steps }
  return merge(x.rest.head, own, { predictor = "dense", unrolled = options.unrolled })
end

---@param crops Array
---@param options table<string, any>
---@param blanks boolean
---@param seed integer
---@return Array changed in brightness and contrast
---@return Array spoilt that with noise, and perhaps with blanks
local function augmented(crops, options, blanks, seed)
  local function draw(from, shape)
    seed = seed + 1
    return from(shape or { 1, 1, 1, crops:shape(4) }, merge(F32, { seed = seed }))
  end
  local jitter = JITTER * options.augment
  local changed = crops:mul((jitter * draw(dictum.randn)):exp()) + jitter * draw(dictum.randn)
  local spoilt = changed
    + draw(dictum.randn, { crops:shape() }):mul(NOISE * options.augment * draw(dictum.rand))
  if not blanks then return changed, spoilt end
  local cells, cell =
    options.crop // BLANK_SIDE, (dictum.range(1, options.crop) / BLANK_SIDE):ceil()
  return changed,
    spoilt:mul(draw(dictum.rand, { cells, cells, 1, crops:shape(4) }):gt(BLANKED):slice(cell, cell))
end

---@param value number
---@param least number
---@param greatest number
---@return number
local function clamped(value, least, greatest)
  return math.max(least, math.min(greatest, value))
end

---@param maps Array
---@return Matrix channels x positions
local function columns(maps)
  return maps:permute(3, 1, 2, 4):reshape(maps:shape(3), -1) --[[@as Matrix]]
end

---A sum over the ranks, whose gradient at each is that of its own part.
local over_ranks = dictum.operation {
  name = "over_ranks",
  forward = dictum.cluster.sum,
  adjoint = function(gradient)
    return gradient
  end,
}

---@param data LabelledCrops
---@param part any of a sum over the batch, from this rank's crops
---@return any
local function whole(data, part)
  return data.sharded and over_ranks(part) or part
end

---@param data LabelledCrops
---@param batch Array
---@return Array own this rank's crops
local function own_crops(data, batch)
  if not data.sharded then return batch end
  local first = dictum.cluster.rank() + 1
  return batch:slice(":", ":", ":", dictum.range(first, batch:shape(4), dictum.cluster.size()))
end

---@param data LabelledCrops
---@param scores Array
---@param marked Array the label of each pixel, or 0
---@param weights Matrix of each class
---@return number loss
---@return Matrix logs classes x labelled pixels
local function label_loss(data, scores, marked, weights)
  local known = marked:reshape(1, -1):find()
  local logs, labels = columns(scores):columns(known), columns(marked)(known)
  logs = logs - logs:logsumexp(1)
  local truth, own = dictum.one_hot(labels, #weights):astype "f32", weights(labels)
  local beliefs = logs:exp()
  local shared, sizes = beliefs:mul(truth):sum(2), beliefs:sum(2) + truth:sum(2)
  local dice = (2 * whole(data, shared) + 1):div(whole(data, sizes) + 1)
  local likelihood = whole(data, logs:pick(labels):mul(own):sum()) / whole(data, own:sum())
  return 1 - dice:mean() - likelihood, logs
end

---What a term sees: the labelled pixels, and a dictionary and codes for each level.
---@param x table
---@param crops Array
---@param labels Array
---@param logs Matrix
---@param maps Array[]
---@return CodedBatch
local function batch_of(x, crops, labels, logs, maps)
  local known, count = labels:reshape(1, -1):find(), logs:shape(2)
  local batch = { maps = maps, codes = {}, dictionaries = {}, level_labels = {}, costs = -logs }
  for level, Z in ipairs(maps) do
    local centres = ((dictum.range(1, Z:shape(1)) - 0.5) * (1 << level - 1)):ceil()
    batch.codes[level], batch.dictionaries[level] = columns(Z), x.dictionaries[level].down
    batch.level_labels[level] = labels:slice(centres, centres):reshape(1, -1)
  end
  batch.signals, batch.labels = columns(crops):columns(known), labels:reshape(1, -1)(known)
  return merge(batch, { weights = dictum.full(1, count, 1 / count, F32) })
end

---@param state table
---@param data LabelledCrops
---@param options table<string, any>
---@return table
function dense.step(state, data, options)
  local narrow = math.sqrt(8 / state.x.dictionaries[1].down:shape(2))
  -- From few labels, a texture takes many steps and much filling in to learn. A spectrum does not.
  local spectral = data.channels > 8
  local share = clamped((data.labelled / 2e6) ^ 0.25, spectral and 0.15 or 0.25, 1)
  local batches = options.batches or math.max(1, math.floor(28 * narrow * share))
  local filling = options.reconstruction
    or data.covered < STROKES and clamped(14000 / data.labelled, 0.5, spectral and 0.5 or 6)
    or 0
  local ranks = data.sharded and dictum.cluster.size() or 1
  local wanted = {
    count = math.max(ranks, options.crops or math.ceil(8 * narrow)),
    side = options.crop,
    turns = options.turns,
  }
  local weights = data.shares:pow(-options.balance):astype "f32"
  local terms = options.terms and dictum.objective.scheduled(options.terms, state.iteration)
  local x, muon, adam, total = merge(state.x), state.muon, state.adam, 0
  for batch = 1, batches do
    local count = (state.iteration - 1) * batches + batch
    local crops, labels, contacts = data:crops(count, wanted)
    local clean, spoilt = augmented(crops, options, filling > 0, (options.seed << 32) + 8 * count)
    local touching = contacts and contacts:any() and own_crops(data, contacts)
    clean, spoilt, labels = own_crops(data, clean), own_crops(data, spoilt), own_crops(data, labels)
    local portion = labels:shape(4) / wanted.count
    local value, gradient = dictum.objective.grad(terms or {}, function(active, variables)
      local scores, codes, nearness = predictor.run(parameters_of(variables, options), spoilt)
      local loss, logs = label_loss(data, scores, labels, weights)
      if touching then
        loss = loss + label_loss(data, nearness, touching, dictum.matrix(CONTACT_WEIGHTS, F32))
      end
      if filling > 0 then
        local left = dictum.correlate(variables.rest.head.decoder, codes[1], { size = 1 }) - clean
        loss = loss + whole(data, portion * filling * left:mul(left):mean())
      end
      if not terms then return loss end
      local more = dictum.objective.loss(active, batch_of(variables, clean, labels, logs, codes))
      return loss + whole(data, portion * more)
    end, x)
    if data.sharded then gradient = dictum.cluster.sum(gradient) end
    local rate = options.rate
      * math.min(count / WARM_UP, 1)
      * (1 - count / (options.iterations * batches + 1))
    local rates = { thresholds = THRESHOLD_RATE * rate, head = HEAD_RATE * rate }
    x.dictionaries, muon =
      optim.muon(x.dictionaries, gradient.dictionaries, muon, { rate = rate, decay = DECAY })
    x.rest, adam = optim.adam(x.rest, gradient.rest, adam, { rate = rates, beta2 = 0.99 })
    total = total + value
  end
  return { x = x, muon = muon, adam = adam, objective = total / batches }
end

---@param state table
---@param _ LabelledCrops
---@param options table<string, any>
---@return table
function dense.finish(state, _, options)
  local parameters = parameters_of(state.x, options)
  parameters.decoder = nil
  return parameters
end

return dense
