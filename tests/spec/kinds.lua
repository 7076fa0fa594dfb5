-- A small model of each kind: every predictor, feature and way to describe a sample. Run as a
-- script, it saves those that tests/files/models/ lacks in today's format, with their predictions. Saved ones are
-- never replaced.
package.path = "tests/spec/?.lua;" .. package.path
local support = require "support"

local kinds = { FOLDER = "tests/files/models", VERSION = 2 }

local set = support.stripes(3, { 0, 1 })
local labels = dictum.range(0, 23) % 3 + 1
local X = dictum.range(1, 6):t():mul(labels):sin() + 0.3 * dictum.randn(6, 24, { seed = 1 })
local pictures = {}
for index = 1, 4 do
  pictures[index] = set.images[1 + index // 3]:slice("1:12", index % 2 == 0 and "1:12" or "31:42")
end
local samples, photos =
  { signals = X, labels = labels }, { images = pictures, labels = { 1, 2, 1, 2 } }
local clip = { frames = set.images, masks = set.masks }

local steps = (dictum.range(0, 127) / 8):floor()
local tiles = (steps:t() + 16 * steps + 1):mul(steps:t():lt(5) | steps:t():gt(8))
local touching = dictum.dataset {
  images = { tiles:gt(0) * 0.5 + 0.3 * dictum.rand(128, 128, { seed = 1 }) },
  masks = { tiles },
  instances = true,
}

local function small(more)
  return dictum.options.merge(
    { atoms = 3, size = 8, step = 8, iterations = 1, samples = 200 },
    more
  )
end

-- The recipe, its data, its options, what it predicts, and the first format that had it.
kinds.list = {
  residual = { "sddl", set, small(), set.images[1] },
  crf = { "crf", set, small { windows = 2, features = "patches:size=3" }, set.images[1] },
  field = {
    "segment",
    set,
    small { windows = 2, features = "sift+colour+gradients+position" },
    set.images[1],
  },
  superpixels = {
    "segment",
    set,
    small { windows = 2, features = "sift", superpixels = 8 },
    set.images[1],
  },
  motion = {
    "segment",
    clip,
    small { windows = 2, features = "motion", flow = 0.5, temporal = 1 },
    set.images,
  },
  superlatent = { "superlatent", set, small { windows = 2, spatial = true }, set.images[1] },
  topdown = { "topdown", set, small { windows = 2 }, set.images[1] },
  linear = { "lcksvd2", samples, { atoms = 2 }, X },
  src = { "src", samples, { scale = "rms" }, X },
  llc = { "llc", samples, { neighbours = 3 }, X },
  crc = { "crc", samples, { dimensions = 4 }, X },
  fddl = { "fddl", samples, { atoms = 2 }, X },
  lrsdl = { "lrsdl", samples, { atoms = 2, shared_atoms = 1 }, X, since = 2 },
  dpl = { "dpl", samples, { atoms = 2 }, X, since = 2 },
  svgdl = { "svgdl", samples, { atoms = 2 }, X, since = 2 },
  regressor = {
    "task_driven",
    { signals = X, targets = X:rows("1:2"):pow(2) },
    { atoms = 4 },
    X,
    since = 2,
  },
  pixels = { "svm", photos, {}, pictures },
  random = { "svm", photos, { features = "random", dimensions = 8 }, pictures },
  pyramid = { "svm", photos, { features = "pyramid", codebook = 4 }, pictures },
  dense = {
    "dense",
    set,
    { levels = 3, atoms = 2, iterations = 2, crop = 16, unrolled = 1 },
    set.images[1],
    since = 2,
  },
  instances = {
    "dense",
    touching,
    { levels = 2, atoms = 2, iterations = 2, crop = 16 },
    touching:image(1):slice("1:48", "1:48"),
    since = 2,
  },
  both = {
    "segment",
    set,
    small { windows = 2, features = "sift", model = "both" },
    set.images[1],
    since = 2,
  },
  denoiser = {
    "denoiser",
    set.images,
    { atoms = 6, size = 4, steps = 2, iterations = 1, batches = 5, max_sigma = 50, views = 3 },
    pictures[1],
    since = 2,
  },
}

function kinds.scores(model, name)
  local result, scores = model:predict(kinds.list[name][4])
  if model.task == "denoising" then return result:channel(1) end
  if model.task == "regression" then return result end
  scores = type(scores) == "table" and scores[#scores] or scores
  return scores:columns(scores:shape(2) > 100 and "1:37:end" or ":")
end

for name, kind in pairs(... and {} or kinds.list) do
  local path = ("%s/%s-%d"):format(kinds.FOLDER, name, kinds.VERSION)
  if not require("lfs").attributes(path .. ".npz") then
    local model = dictum.train(table.unpack(kind, 1, 3))
    model:save(path .. ".npz")
    dictum.save(path .. ".npy", kinds.scores(model, name))
  end
end

return kinds
