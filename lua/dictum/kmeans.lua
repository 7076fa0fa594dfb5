-- Lloyd's K-means, started by K-means++.
local native = require "dictum.native"
local options = require "dictum.options"
local text = require "dictum.text"

local kmeans = {}

---@type Declarations
kmeans.options = {
  iterations = { default = 30, type = "natural", help = "the most rounds; it stops once settled" },
  init = { type = "matrix", help = "starting centres, as columns" },
  seed = { type = "integer", help = "seeds the start; by default `dictum.seed()`" },
}

---Clusters the columns of `X`. Returns the centres, each signal's cluster, and a table with the
---mean squared distance (`error`) and the `iterations` taken.
---@param X Array
---@param count integer
---@param given? table
---@return Matrix centres
---@return Matrix labels
---@return {error: number, iterations: integer} info
function kmeans.kmeans(X, count, given)
  local settings = text.within("kmeans", options.check, kmeans.options, given)
  X = text.within("kmeans", native.real_matrix, X, "the signals")
  count = options.accept("kmeans: the number of centres", "count", count)
  if X:shape(2) < count then
    text.fail("kmeans: %d centres need at least as many signals, not %d", count, X:shape(2))
  end
  -- Distances come from inner products, which lose their digits far from the origin.
  local mean = X:mean(2)
  X = X - mean
  local centres
  if settings.init then
    centres = native.real_matrix(settings.init, "init"):astype(X:dtype())
    local rows, cols = centres:shape()
    if rows ~= X:shape(1) or cols ~= count then
      text.fail("kmeans: init must be %dx%d, not %dx%d", X:shape(1), count, rows, cols)
    end
    centres = centres - mean
  else
    centres = native.seed_centres(X, count, { seed = settings.seed or native.seed() })
  end
  local labels, distances = native.nearest_centres(centres, X)
  local iterations = 0
  while iterations < settings.iterations do
    local before = labels
    centres = native.move_centres(centres, X, labels, distances)
    labels, distances = native.nearest_centres(centres, X)
    iterations = iterations + 1
    if labels:eq(before):all() then break end
  end
  return centres + mean, labels, { error = distances:mean(), iterations = iterations }
end

return kmeans
