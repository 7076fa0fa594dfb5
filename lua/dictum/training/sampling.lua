-- Samples of signals from many images, and random batches of them. Each rank holds a part of a
-- sharded sample, and knows the `places` of its signals in the whole, so the batches are those of
-- one rank.
local cluster = require "dictum.io.cluster"
local images = require "dictum.dataset.images"
local native = require "dictum.native"
local options = require "dictum.base.options"
local progress = require "dictum.base.progress"
local text = require "dictum.base.text"

---@class Sample: Batch
---@field labels Matrix
---@field weights Matrix
---@field places? Matrix

local sampling = {}

---@param pieces table<integer, Sample> this rank's, each with its place among all the pieces
---@param count integer pieces of all the ranks
---@param sharded? boolean
---@param none Matrix no signals
---@return Sample
---@return Matrix sizes of all the pieces
local function join(pieces, count, sharded, none)
  local sizes, empty =
    native.zeros(1, count, { dtype = "i32" }), native.zeros(1, 0, { dtype = "i32" })
  local lists = {
    signals = { none },
    labels = { empty },
    weights = { empty:astype(none:dtype()) },
    places = { empty },
  }
  for index, piece in pairs(pieces) do
    sizes:set(1, index, #piece.labels)
  end
  sizes = cluster.total(sizes, sharded)
  local ends, sample = sizes:cumsum():astype "i32", {}
  for index = 1, count do
    local piece = pieces[index]
    if piece then
      piece.places = native.range(ends:get(index) - #piece.labels + 1, ends:get(index))
    end
    for name, list in pairs(piece and lists or {}) do
      list[#list + 1] = piece[name]
    end
  end
  for name, list in pairs(lists) do
    sample[name] = native.hcat(list)
  end
  return sample, sizes
end

---Equally many signals of each class, as far as they go. An image gives its share of a class's
---pixels.
---@param data Batches
---@return Sample
function sampling.balanced(data)
  local classes, totals, seen, pieces =
    #data.classes, images.counts(data.data:subset(data.indices)), {}, {}
  local quota, first, last =
    math.max(1, data.settings.samples // classes), cluster.share(#data, data.sharded)
  local bar <close> = progress.start("features", #data)
  local none = first > last and data:batch(1).signals:columns "1:0" or nil
  for position = 1, last do
    local index, batch = data.indices[position], position >= first and data:batch(position)
    local counts = images.counts(data.data, index)
    none = none or batch and batch.signals:columns "1:0" or nil
    for class, label in ipairs(data.present) do
      local before = seen[class] or 0
      seen[class] = before + quota * counts[label] / totals[label]
      local owed = math.floor(seen[class] + 0.5) - math.floor(before + 0.5)
      if batch and owed > 0 then
        local points = batch.labels:eq(class):find()
        points = points(
          native.randperm(#points, { seed = data.settings.seed + index })(
            "1:" .. math.min(#points, owed)
          )
        )
        pieces[(class - 1) * #data + position] =
          { signals = batch.signals:columns(points), labels = batch.labels(points) }
      end
    end
    bar:advance()
  end
  local sample, sizes = join(pieces, classes * #data, data.sharded, assert(none))
  sizes = sizes:reshape(#data, classes):sum(1)
  if not sizes:all() then
    local message =
      'no point of the grid falls on the class "%s": label more of it, or lower `step` from %d'
    text.fail(message, data.classes[sizes:argmin()], data.settings.step)
  end
  sample.weights = (sizes * classes):pow(-1):astype(sample.signals:dtype())(sample.labels)
  return sample
end

---Up to `samples` labelled points from one round of windows.
---@param data Batches
---@param seed integer
---@param next_window fun(): Batch|false|nil
---@param count integer
---@return Sample
function sampling.pooled(data, seed, next_window, count)
  local pieces, index, none = {}, 0, nil
  for window in next_window do
    index = index + 1
    if window then
      local points = window.labels:find()
      local taken = math.min(#points, math.ceil(data.settings.samples / count))
      points, none =
        points(native.randperm(#points, { seed = seed + index - 1 })("1:" .. taken)),
        window.signals:columns "1:0"
      pieces[index] = {
        signals = window.signals:columns(points),
        labels = window.labels(points),
        weights = window.weights(points) * window.labels:nnz() / taken,
      }
    end
  end
  return (join(pieces, count, data.sharded, none or data:batch(1).signals:columns "1:0"))
end

---Iterates over random batches of about `size` signals. A rank with no part of one gets false.
---@param sample Sample
---@param size integer
---@param seed integer
---@param sharded? boolean
---@return fun(): Batch|false|nil
function sampling.deal(sample, size, seed, sharded)
  local count = cluster.total(#sample.labels, sharded)
  local own = native
    .zeros(1, count, { dtype = "i32" })
    :set(sample.places or ":", native.range(1, #sample.labels))
  local order = own(native.randperm(count, { seed = seed }))
  local parts, part = math.ceil(count / options.accept("the size of a batch", "count", size)), 0
  return function()
    part = part + 1
    if part > parts then return nil end
    local chosen = order(native.range(part, count, parts))
    chosen = chosen(chosen:gt(0))
    local weights = sample.weights(chosen)
    local total = cluster.total(weights:sum(), sharded)
    return #chosen > 0
      and {
        signals = sample.signals:columns(chosen),
        labels = sample.labels(chosen),
        targets = sample.targets and sample.targets:columns(chosen),
        weights = weights / total,
      }
  end
end

return sampling
