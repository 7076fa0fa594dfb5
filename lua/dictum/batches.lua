-- The data that a recipe sees: signals and labels, image by image or as one balanced sample.
-- Classes that have no pixels are left out, so a recipe's labels have no gaps.
local features = require "dictum.features"
local images = require "dictum.dataset.images"
local learn = require "dictum.learn"
local native = require "dictum.native"
local options = require "dictum.options"
local progress = require "dictum.progress"
local text = require "dictum.text"

local CACHE_BYTES = 384 << 20

---@class Batches
---@field classes string[]
---@field present integer[] the Dataset's label for each of `classes`
---@field package data Dataset
---@field package indices integer[]
---@field settings table<string, any> the recipe's options
---@field package cache table<Item, Batch>|{bytes: integer}
---@field package balanced? Batch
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

---@param data Dataset
---@param settings table<string, any>
---@param like? Batches take the classes of these
---@return Batches
function batches.new(data, settings, like)
  local present, classes = {}, {}
  local counts = images.counts(data)
  for label, name in ipairs(data.classes) do
    if counts[label] > 0 then
      present[#present + 1], classes[#classes + 1] = label, name
    end
  end
  return setmetatable({
    classes = like and like.classes or classes,
    present = like and like.present or present,
    data = data,
    indices = native.range(1, #data):tolist(),
    settings = settings,
    cache = like and like.cache or { bytes = 0 },
  }, Batches)
end

---Some of the images, by their positions in `whole`. Features are shared with it.
---@param whole Batches
---@param positions integer[]
---@return Batches
function batches.part(whole, positions)
  local part = batches.new(whole.data, whole.settings, whole)
  part.indices = native.matrix(whole.indices, { dtype = "i32" })(positions):tolist()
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

---The label of each point. A class so small that it falls between the points takes the nearest.
---@param data Dataset
---@param index integer
---@param grid Grid
---@return Matrix
local function point_labels(data, index, grid)
  local mask = data:labels(index)
  local labels = native.grid_labels(mask, grid)
  for label, pixels in ipairs(images.counts(data, index)) do
    if pixels > 0 and not labels:eq(label):any() then
      labels:set(native.grid_labels(mask:eq(label), grid):gt(0), label)
    end
  end
  return labels
end

---The `signals`, `labels` and `grid` of one image.
---@param position integer from 1 to `#data`
---@return Batch
function Batches:batch(position)
  local index = self.indices[position]
  local item = self.data.items[index]
  if not item then text.fail("batch: the position must be from 1 to %d", #self) end
  if self.cache[item] then return self.cache[item] end
  local batch = features.extract(self.data:image(index), self.settings, self.settings.step)
  local renumbered = native.zeros(1, #self.data.classes + 1, { dtype = "i32" })
  renumbered:set(native.matrix(self.present) + 1, native.range(1, #self.present))
  local labels = point_labels(self.data, index, batch.grid)
  batch.labels = renumbered(labels + 1)
  local bytes = self.cache.bytes + 4 * #batch.signals
  if bytes <= CACHE_BYTES then
    self.cache[item], self.cache.bytes = batch, bytes
  end
  return batch
end

---Draws about `quota` signals of each class; an image gives its share of the class's pixels.
---@param self Batches
---@param quota number
---@return Matrix[][] pieces for each class
local function draw(self, quota)
  local totals, pieces, owed = count_pixels(self.data, self.indices), {}, {}
  local bar <close> = progress.start("features", #self)
  for position, index in ipairs(self.indices) do
    local batch, counts = self:batch(position), images.counts(self.data, index)
    for class, label in ipairs(self.present) do
      pieces[class] = pieces[class] or {}
      owed[class] = (owed[class] or 0) + quota * counts[label] / totals[label]
      local points = counts[label] > 0 and batch.labels:eq(class):find() or {}
      local taken = math.min(#points, math.floor(owed[class] + 0.5))
      if taken > 0 then
        local order = native.randperm(#points, { seed = self.settings.seed + index })
        table.insert(pieces[class], batch.signals:columns(points(order("1:" .. taken))))
        owed[class] = owed[class] - taken
      end
    end
    bar:advance()
  end
  return pieces
end

---One batch of at most `samples` signals from all the images, with equally many of each class as
---far as they go. Its `weights` give each class the same total.
---@return Batch
function Batches:sample()
  if self.balanced then return self.balanced end
  local signals, labels, weights = {}, {}, {}
  for class, pieces in ipairs(draw(self, math.max(1, self.settings.samples // #self.classes))) do
    if #pieces == 0 then
      local message =
        'no point of the grid falls on the class "%s": label more of it, or lower `step` from %d'
      text.fail(message, self.classes[class], self.settings.step)
    end
    signals[class] = native.hcat(pieces)
    local count = signals[class]:shape(2)
    labels[class] = native.full(1, count, class, { dtype = "i32" })
    weights[class] =
      native.full(1, count, 1 / count / #self.classes, { dtype = signals[class]:dtype() })
  end
  self.balanced = {
    signals = native.hcat(signals),
    labels = native.hcat(labels),
    weights = native.hcat(weights),
  }
  return self.balanced
end

---Iterates over the sample in random batches of about `size` signals. Each `round` has its own order.
---@param size integer
---@param round integer
---@return fun(): Batch?
function Batches:shuffled(size, round)
  local sample = self:sample()
  local count = #sample.labels
  local order = native.randperm(count, { seed = self.settings.seed * 1000003 + round })
  local parts, part = math.ceil(count / options.accept("shuffled: the size", "count", size)), 0
  return function()
    part = part + 1
    if part > parts then return nil end
    local chosen = order(native.range(part, count, parts))
    local weights = sample.weights(chosen)
    return {
      signals = sample.signals:columns(chosen),
      labels = sample.labels(chosen),
      weights = weights / weights:sum(),
    }
  end
end

---The sample's signals of one class.
---@param class integer
---@return Matrix
function Batches:signals(class)
  local sample = self:sample()
  return sample.signals:columns(sample.labels:eq(class))
end

---Runs `dictum.learn` on each class's signals, by default with the recipe's coder and `seed`.
---A class with fewer signals than `atoms` gets fewer atoms.
---@param given table
---@return Dictionary[]
function Batches:learn(given)
  local sparsity, own = self.settings.sparsity, given.sparsity or given.lambda
  local coding = not own
      and (sparsity and { sparsity = sparsity } or { lambda = self.settings.lambda })
    or nil
  given = options.merge(coding, { seed = self.settings.seed }, given)
  local dictionaries = {}
  for class, name in ipairs(self.classes) do
    local signals = self:signals(class)
    local atoms = given.atoms and math.min(given.atoms, signals:shape(2))
    if atoms ~= given.atoms and #self == #self.data then
      progress.note(
        'note: "%s" has only %s, and gets as many atoms',
        name,
        text.count(atoms, "signal")
      )
    end
    dictionaries[class] = learn.learn(signals, options.merge(given, { atoms = atoms }))
  end
  return dictionaries
end

return batches
