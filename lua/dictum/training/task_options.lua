-- The options that every recipe takes, unless it declares them itself.
local descriptors = require "dictum.extract.descriptors"
local features = require "dictum.extract.grid_features"
local options = require "dictum.base.options"

local task_options = {}

---@type Declarations
task_options.training = {
  iterations = { default = 20, type = "natural", help = "calls of the recipe's `step`" },
  seed = { type = "integer", help = "by default `dictum.seed()`" },
  val = { type = "any", help = "a Dataset or path on which settings are chosen, in place of folds" },
  callback = {
    type = "function",
    help = "called after each iteration with the state, and a function that makes the model so far; false stops",
  },
  checkpoint = { type = "string", help = "a file that keeps how far training has come" },
  from = {
    type = "any",
    help = "a model that segments, or its file, to go on from with these labels",
  },
  resume = { type = "boolean", help = "go on from that file" },
  sharded = { type = "boolean", help = "share the data among the ranks, which all make this call" },
}

---@type Declarations
task_options.segmentation = options.merge(features.options, {
  memory = {
    default = 384,
    type = "nonnegative",
    help = "megabytes of features, or of decoded images, that are kept between passes",
  },
  cache = {
    type = "string",
    help = "a folder that keeps the rest while training runs; otherwise they are made again",
  },
  step = {
    type = "count",
    help = "pixels between training points; by default 12, less for little data",
  },
  predict_step = { default = 4, type = "count", help = "pixels between points when predicting" },
  samples = { default = 40000, type = "count", help = "the most signals in the balanced sample" },
  smooth = {
    type = "nonnegative",
    help = "the Gaussian's sigma in pixels, or 0; by default cross-validated, or 0 with a field",
  },
  threshold = {
    default = "cv",
    type = "cv|image|none",
    help = "on costs: one for all images, one from each image's own, or none",
  },
  folds = {
    default = 3,
    type = "count",
    help = "for choosing `threshold` and `smooth`; 1 uses the training images",
  },
})

---@type Declarations
task_options.pixelwise = {
  memory = {
    default = 512,
    type = "nonnegative",
    help = "megabytes of pictures that are kept; past that, parts about labelled pixels",
  },
  normalise = {
    default = "picture",
    type = "picture|none",
    help = "take out each picture's or stack's own brightness and contrast; none suits calibrated values",
  },
  slices = {
    type = "count",
    help = "of a stack, how many the first atoms span; by default 1, 3 or 5, by the voxel's shape",
  },
}

---@type Declarations
task_options.classification = options.merge(descriptors.options, {
  scale = {
    type = "unit|standard|rms",
    help = "each sample, each feature and then each sample, or all alike; by default "
      .. "standard for up to 40 features or if a few dwarf the rest, or else unit",
  },
})

---@type Declarations
task_options.regression = options.merge(task_options.classification, {
  scale = options.merge(
    task_options.classification.scale,
    { help = "as for classification; by default standard" }
  ),
})

---@type Declarations
task_options.denoising = {
  memory = {
    default = 1024,
    type = "nonnegative",
    help = "megabytes of pictures that are kept; past that, random parts of each",
  },
}

return task_options
