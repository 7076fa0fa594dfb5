-- The data that a recipe sees: signals and labels, image by image or as one balanced sample.
-- Classes that have no pixels are left out, so a recipe's labels have no gaps.
local cache = require "dictum.io.cache"
local cluster = require "dictum.io.cluster"
local coder = require "dictum.solvers.coder"
local coder_options = require "dictum.solvers.coder_options"
local exemplars = require "dictum.training.exemplars"
local features = require "dictum.extract.grid_features"
local images = require "dictum.dataset.images"
local learn = require "dictum.solvers.learn"
local methods = require "dictum.base.methods"
local native = require "dictum.native"
local options = require "dictum.base.options"
local progress = require "dictum.base.progress"
local roles = require "dictum.training.roles"
local sampling = require "dictum.training.sampling"
local scenes = require "dictum.training.scenes"
local seeds = require "dictum.base.seeds"
local text = require "dictum.base.text"

---@class Batches
---@field classes string[]
---@field present integer[] the Dataset's label for each of `classes`
---@field data Dataset
---@field indices integer[] of its images
---@field sharded? boolean each rank sees a share of every sample and round
---@field gaps? true the signals have NaN where they are missing
---@field settings table<string, any> the recipe's options
---@field extractor any an Extractor, or for whole samples a Descriptor
---@field recipe? Recipe whose options have roles
---@field unscaled Matrix whole samples before `scaling`
---@field scale string the name of that
---@field scaling Scaling
---@field validation? any
---@field targets? {mean: Matrix, spread: Matrix} by which those of a regression were scaled
---@field earlier? Former
---@field quiet? boolean it is a trial, which needs no notes
---@field store {memory: number, folder: string?, batches: Cache?, scenes: Cache?, last: table?}
---@field balanced? Sample
---@operator len: integer
local Batches = { __name = "Batches" }
Batches.__index = Batches

local batches = {}

---@param data Dataset
---@param indices integer[]
---@return table<integer, integer>
local function count_pixels(data, indices)
  return images.counts(data:subset(indices))
end

---The classes that have pixels.
---@param data Dataset
---@return integer[] labels
---@return string[] names
---@return integer[] sizes
function batches.present_classes(data)
  local counts, labels, names, sizes = images.counts(data), {}, {}, {}
  for label, name in ipairs(data.classes) do
    if counts[label] > 0 then
      labels[#labels + 1], names[#names + 1], sizes[#sizes + 1] = label, name, counts[label]
    end
  end
  return labels, names, sizes
end

---@param data Dataset
---@param settings table<string, any>
---@param like? Batches whose classes, features and cache it takes
---@param run? table the `recipe`, and the options `sharded`, `memory` and `cache`, in place of those of `like`
---@return Batches
function batches.new(data, settings, like, run)
  local present, classes = batches.present_classes(data)
  return setmetatable({
    classes = like and like.classes or classes,
    present = like and like.present or present,
    data = data,
    indices = native.range(1, #data):tolist(),
    settings = settings,
    recipe = like and like.recipe or run and run.recipe,
    extractor = like and like.extractor or features.fit(data, settings),
    store = like and like.store or { memory = run and run.memory or 0, folder = run and run.cache },
    sharded = (run or like or {}).sharded,
    earlier = like and like.earlier,
  }, Batches)
end

---Whole samples, which are all in one batch.
---@param signals Matrix
---@param labels Matrix
---@param classes string[]
---@param settings table<string, any>
---@return Batches
function batches.of_samples(signals, labels, classes, settings)
  local _, sizes = labels:unique()
  local weights = (sizes * #classes):pow(-1):astype(signals:dtype())(labels)
  return setmetatable({
    classes = classes,
    settings = settings,
    indices = { 1 },
    balanced = { signals = signals, labels = labels, weights = weights },
  }, Batches)
end

---Keeps only this rank's share of whole samples.
---@param data Batches
function batches.shard(data)
  local sample = data:sample()
  local own = native.range(cluster.share(#sample.labels, true))
  data.sharded, data.balanced =
    true, {
      signals = sample.signals:columns(own),
      labels = sample.labels(own),
      weights = sample.weights(own),
      places = own,
    }
end

---Some of the images, by their positions in `whole`. Features are shared with it.
---@param whole Batches
---@param positions integer[]
---@return Batches
function batches.part(whole, positions)
  local part = batches.new(whole.data, whole.settings, whole)
  part.indices = native.matrix(whole.indices, { dtype = "i32" })(positions):tolist()
  part.quiet = true
  return part
end

---Whether every class has pixels in these images.
---@param part Batches
---@return boolean
function batches.has_every_class(part)
  local counts = count_pixels(part.data, part.indices)
  for _, label in ipairs(part.present) do
    if counts[label] == 0 then return false end
  end
  return true
end

---@return integer
function Batches:__len()
  return #self.indices
end

---@param self Batches
---@param role string
---@return any
local function of_role(self, role)
  return roles.value(self.recipe, self.settings, role)
end

---The recipe's coder: its option with that role, or else OMP for its `sparsity`, or else the lasso
---for its `lambda`, `ridge` and `nonnegative`. If `data.gaps` is set, it leaves out NaNs.
---@return Coder
function Batches:coder()
  local chosen = of_role(self, "coder")
    or coder_options.read(options.pick(coder_options.shorthand, self.settings))
  return self.gaps and coder.with_gaps(chosen) or chosen
end

---@param data {earlier: Former?}
---@return table? parameters
---@return Matrix? classes
function batches.take_former(data)
  local earlier = data.earlier
  if not earlier then return nil end
  earlier.taken = true
  return earlier.parameters, native.matrix(earlier.classes, { dtype = "i32" })
end

---If training goes on `from` a model: its parameters, and for each class its number in those, or 0 if it
---is new.
---@return table? parameters
---@return Matrix? classes
function Batches:former()
  return batches.take_former(self)
end

---The `signals`, `labels` and `grid` of one image.
---@param position integer from 1 to `#data`
---@param with_image? boolean keep its `image` too
---@return Batch
function Batches:batch(position, with_image)
  if not self.data then return self:sample() end
  local index = self.indices[position]
  local item, store = self.data.items[index], self.store
  if not item then text.fail("batch: the position must be from 1 to %d", #self) end
  store.batches = store.batches or cache.new(store.memory, store.folder)
  local kept = not with_image and store.batches:get(item)
  if kept then return kept end
  local scene, mask = scenes.read(self, index)
  local batch =
    features.extract(self.extractor, scene, native.grid(scene.image, { step = self.settings.step }))
  batch.labels = scenes.point_labels(self, index, mask, batch.grid)
  if with_image then return batch end
  batch.image = nil
  -- A recipe that goes on to windows would drop these before it saw them again.
  if not of_role(self, "windows") then store.batches:put(item, batch, 4 * #batch.signals) end
  return batch
end

---A row with each class's share of the labelled pixels or samples.
---@return Matrix
function Batches:shares()
  if not self.data then return select(2, self:sample().labels:unique()) / #self:sample().labels end
  local counts, sizes = count_pixels(self.data, self.indices), {}
  for class, label in ipairs(self.present) do
    sizes[class] = math.max(1, counts[label])
  end
  return native.matrix(sizes) / native.sum(sizes)
end

---Iterates over random windows of the images, each a batch with its `grid`, `image`, `mask` and
---`weights`. Each `round` has its own. It follows the recipe's option with the role `coverage`, and
---those with the roles, or else the names, `windows`, `jitter`, `flip` and `balance`. If the data is
---sharded, those of other ranks are false.
---@param round integer
---@return fun(): Batch|false|nil
---@return integer count
function Batches:windows(round)
  return scenes.windows(self, round)
end

---One batch of at most `samples` signals from all the images, with equally many of each class as
---far as they go. Its `weights` give each class the same total.
---@return Sample
function Batches:sample()
  self.balanced = self.balanced or sampling.balanced(self)
  return self.balanced
end

---Iterates over the sample in random batches of about `size` signals. Each `round` has its own
---order.
---@param size integer
---@param round integer
---@return function
function Batches:shuffled(size, round)
  return sampling.deal(self:sample(), size, seeds.of_round(self.settings.seed, round), self.sharded)
end

---The same over fresh signals: up to `samples` labelled points from windows of every image.
---@param size integer
---@param round integer
---@return function
function Batches:pooled(size, round)
  local seed = seeds.of_round(self.settings.seed, round)
  local pooled =
    sampling.pooled(self, seed, scenes.windows(self, round, { in_all = self.settings.samples }))
  return sampling.deal(pooled, size, seed, self.sharded)
end

---The sample's signals of one class.
---@param class integer
---@return Matrix
function Batches:signals(class)
  local sample = self:sample()
  return sample.signals:columns(sample.labels:eq(class))
end

---@param self Batches
---@param given table
---@return table
local function learning_options(self, given)
  local chosen = of_role(self, "coder")
  local inherited = chosen and { coder = chosen } or coder_options.leading(self.settings)
  local coding = not (given.coder or coder_options.name_one(given)) and inherited or nil
  return options.merge(
    coding,
    { seed = self.settings.seed, sharded = self.sharded, mask = self.gaps },
    given
  )
end

---Runs `dictum.learn` on each class's signals, by default with the recipe's coder and `seed`.
---A class with fewer signals than `atoms` gets fewer atoms. One that a `former` model has a dictionary for
---keeps that.
---@param given table
---@return Dictionary[]
function Batches:learn(given)
  given = learning_options(self, given)
  local dictionaries, short = {}, {}
  local kept = self.earlier and self.earlier.parameters.dictionaries or {}
  local function fresh(class, name)
    local signals = self:signals(class)
    local atoms = given.atoms
      and math.min(given.atoms, cluster.total(signals:shape(2), self.sharded))
    if atoms ~= given.atoms then
      short[#short + 1] = ('"%s" has only %s'):format(name, text.count(atoms, "signal"))
    end
    return (learn.learn(signals, options.merge(given, { atoms = atoms })))
  end
  local numbers = kept[2] and select(2, self:former())
  for class, name in ipairs(self.classes) do
    dictionaries[class] = numbers and kept[numbers:get(class)] or fresh(class, name)
  end
  if short[1] and not self.quiet then
    local others = short[2]
        and ("; likewise %s"):format(text.count(#short - 1, "other class", "other classes"))
      or ""
    progress.note("note: %s, and gets as many atoms%s", short[1], others)
  end
  return dictionaries
end

---One dictionary for all the classes, in the form that `dictum.training.join` gives, from what `data:learn` gives
---each. They take `atoms` in turn, while they have signals; by default 7 for 10 signals, up to 15.
---@param given table
---@return table
function Batches:learn_shared(given)
  local sizes = select(2, self:sample().labels:unique())
  local atoms = options.accept("learn_shared: the options", "table", given).atoms
    or (0.7 * sizes):ceil():minimum(15):sum()
  local turns = native.range(1, math.min(sizes:max(), atoms)):le(sizes:t())
  local parts = {}
  for class, quota in ipairs(turns:mul(turns:cumsum():le(atoms)):sum(2):tolist()) do
    local own = options.merge(learning_options(self, given), { atoms = quota })
    own.sparsity = own.sparsity and math.min(own.sparsity, quota)
    parts[class] = quota > 0 and learn.learn(self:signals(class), own) or nil
  end
  return exemplars.join(parts)
end

methods.need_colon(Batches)

return batches
