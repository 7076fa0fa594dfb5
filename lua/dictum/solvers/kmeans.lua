-- Lloyd's K-means, started by K-means++.
local cluster = require "dictum.io.cluster"
local native = require "dictum.native"
local options = require "dictum.base.options"
local stream = require "dictum.io.stream"
local text = require "dictum.base.text"

local kmeans = {}

---@type Declarations
kmeans.options = options.merge(stream.options, {
  iterations = { default = 30, type = "natural", help = "the most rounds; it stops once settled" },
  init = { type = "matrix", help = "starting centres, as columns" },
  seed = { type = "integer", help = "seeds the start; by default `dictum.seed()`" },
})

local SEEDING_SIGNALS = 32 -- for each centre, from a file that is read piece by piece

---@param seen Matrix the signals, or a draw from them
---@param count integer
---@param settings table<string, any>
---@param sharded boolean
---@return Matrix
local function first_centres(seen, count, settings, sharded)
  if not settings.init then
    return native.seed_centres(seen, count, { seed = settings.seed, sharded = sharded })
  end
  local centres = native.real_matrix(settings.init, "init"):astype(seen:dtype())
  local rows, cols = centres:shape()
  if rows ~= seen:shape(1) or cols ~= count then
    text.fail("kmeans: init must be %dx%d, not %dx%d", seen:shape(1), count, rows, cols)
  end
  return centres
end

---Clusters the columns of `X`, which may be the path of an .npy file. Returns the centres, each
---signal's cluster, and a table with the mean squared distance (`error`) and the `iterations`
---taken.
---@param X MatrixLike|string
---@param count integer
---@param given? table
---@return Matrix centres
---@return Matrix labels
---@return table info
function kmeans.kmeans(X, count, given)
  local settings = text.within("kmeans", options.check, kmeans.options, given)
  local source = text.within("kmeans", stream.open, X, settings)
  count, settings.seed =
    options.accept("kmeans: the number of centres", "count", count), settings.seed or native.seed()
  if source.total < count then
    text.fail("kmeans: %d centres need at least as many signals, not %d", count, source.total)
  end
  local sharded, shared = source.sharded, source.sharded and source.whole ~= nil
  local seen = source.whole
    or native.hcat(
      source:draw(SEEDING_SIGNALS * count, settings.seed),
      native.zeros(source.length, 1, { dtype = source.dtype })
    )
  -- Distances come from inner products, which lose their digits far from the origin.
  local mean = cluster.total(seen:sum(2), shared) / cluster.total(seen:shape(2), shared)
  local centres, centred =
    first_centres(seen, count, settings, shared) - mean, source.whole and seen - mean
  local before, parts, sums = nil, {}, native.zeros(source.length + 1, count)
  for iteration = 0, math.maxinteger do
    local index, total, moved = 0, 0, centres
    for chunk, last in source:chunks() do
      chunk = centred or chunk - mean
      local own, distances = native.nearest_centres(centres, chunk)
      index, total = index + 1, total + distances:sum()
      native.move_members(sums, chunk, own, parts[index])
      parts[index] = own
      if last then moved = native.move_centres(sums, chunk, distances, { sharded = sharded }) end
    end
    local labels = native.hcat(parts)
    if
      iteration == settings.iterations
      or before and cluster.total(labels:ne(before):nnz(), sharded) == 0
    then
      return centres + mean,
        labels,
        { error = cluster.total(total, sharded) / source.total, iterations = iteration }
    end
    centres, before = moved, labels
  end
  error "unreachable"
end

return kmeans
