-- A recipe's images as they are read: their scenes, the labels of their points, and rounds of windows.
local cache = require "dictum.io.cache"
local cluster = require "dictum.io.cluster"
local features = require "dictum.extract.grid_features"
local images = require "dictum.dataset.images"
local native = require "dictum.native"
local options = require "dictum.base.options"
local roles = require "dictum.training.roles"
local seeds = require "dictum.base.seeds"
local text = require "dictum.base.text"
local windows = require "dictum.training.windows"

local scenes = {}

local LEAST_THINNING = 1.5 -- of the spacing of a grid; less saves little
local LEAST_POINTS = 100 -- that thinning leaves labelled

---Labels without the gaps of absent classes, which become 0.
---@param labels Matrix
---@param present integer[]
---@param count integer of all classes
---@return Matrix
function scenes.renumber(labels, present, count)
  if #present == count then return labels end
  local renumbered = native.zeros(1, count + 1, { dtype = "i32" })
  renumbered:set(native.matrix(present) + 1, native.range(1, #present))
  return native.relabel(labels, native.range(0, count), renumbered)
end

---The label of each point. A class so small that it falls between the points takes the nearest.
---@param data Batches
---@param index integer
---@param mask Matrix
---@param grid Grid
---@return Matrix
function scenes.point_labels(data, index, mask, grid)
  local labels, counts = native.grid_labels(mask, grid), images.counts(data.data, index)
  for class, label in ipairs(data.present) do
    if counts[label] > 0 and not labels:eq(class):any() then
      labels:set(native.grid_labels(mask:eq(class), grid):gt(0), class)
    end
  end
  return labels
end

---@param data Batches
---@param index integer
---@return Scene
---@return Matrix mask with the recipe's labels
function scenes.read(data, index)
  local mask = scenes.renumber(data.data:labels(index), data.present, #data.data.classes)
  return features.whole_scene(data.extractor, images.frame(data.data, index)), mask
end

---The weight of each label from 0: a class's share to the power of `-balance`, with a mean of 1.
---@param data Batches
---@return Matrix
local function class_weights(data)
  local shares = data:shares()
  local weights = shares:pow(-(roles.value(data.recipe, data.settings, "balance") or 0))
  return native.hcat({ 0 }, weights / weights:mul(shares):sum()):astype "f32"
end

---@param data Batches
---@param index integer
---@return {scene: Scene, mask: Matrix}
local function decoded(data, index)
  local item, store = data.data.items[index], data.store
  if store.last and store.last.item == item then return store.last end
  local found = store.scenes:get(item)
  if not found then
    local scene, mask = scenes.read(data, index)
    found = { scene = scene, mask = mask }
    store.scenes:put(
      item,
      found,
      4 * #mask * (select(3, scene.image:shape()) + (scene.motion and 8 or 1))
    )
  end
  store.last = options.merge(found, { item = item })
  return found
end

---As `Batches:windows`. Given how many labelled points are `enough`, it takes every image, and thins the
---grid of a window that has many more.
---@param data Batches
---@param round integer
---@param enough? {each: number?, in_all: number?}
---@return fun(): Batch|false|nil
---@return integer count
function scenes.windows(data, round, enough)
  if not data.data then text.fail "windows: whole samples have none" end
  local settings, areas = {}, {}
  for role, declaration in pairs(windows.options) do
    settings[role] = roles.value(data.recipe, data.settings, role) or declaration.default
  end
  for position, index in ipairs(data.indices) do
    areas[position] = data.data.items[index].area
  end
  -- Windows never repeat, so the room goes to decoded images in place of features.
  if not data.store.scenes then
    data.store.scenes, data.store.batches, data.balanced =
      cache.new(data.store.memory, data.store.folder), nil, nil
  end
  local step, weights, taken = data.settings.step, class_weights(data), 0
  round, settings.coverage =
    options.accept("windows: the round", "integer", round), enough and 1 or settings.coverage
  local positions = windows.in_turn(areas, step, settings, data.settings.seed, round)
  local seed = seeds.first_of_round(data.settings.seed, round)
  local plan = windows.plan(areas, positions, step, settings.windows, seed)
  local wanted = enough and math.max(LEAST_POINTS, enough.each or enough.in_all / #plan)
  return function()
    while plan[taken + 1] do
      taken = taken + 1
      if data.sharded and (taken - 1) % cluster.size() ~= cluster.rank() then return false end
      local index = data.indices[plan[taken].position]
      local whole = decoded(data, index)
      local scene, mask = windows.cut(whole.scene, whole.mask, step, settings, plan[taken].seed)
      local grid = native.grid(scene.image, { step = step })
      local labels = scenes.point_labels(data, index, mask, grid)
      local spacing = wanted and math.sqrt(labels:nnz() / wanted) or 1
      if spacing >= LEAST_THINNING then
        grid = native.grid(scene.image, { step = math.floor(spacing * step) })
        labels = scenes.point_labels(data, index, mask, grid)
      end
      if labels:any() then
        return options.merge(
          features.extract(data.extractor, scene, grid),
          { labels = labels, mask = mask, weights = weights(labels + 1) / labels:nnz() }
        )
      end
      if data.sharded then return false end
    end
    return nil
  end,
    #plan
end

return scenes
