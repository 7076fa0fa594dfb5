-- Picks a recipe, its main setting and a scale of the features by cross-validation on the training
-- samples, and says what it picked. Large sets get fewer folds, and only the quicker recipes; a
-- set with gaps, only those that leave them out, unless it is too large for them.
local dictum = require "dictum"

local merge = dictum.options.merge

local classify = { task = "classification", gaps = true }

classify.options = {
  folds = {
    default = 5,
    type = "count",
    help = "parts of the samples, of which each in turn is held out",
  },
  iterations = { default = 0, type = "natural", help = "there is nothing to iterate" },
}

-- The settings of each recipe, of which the first also chooses its scale. `effort` is the greatest
-- samples^2 x length at which it is tried.
local CANDIDATES = {
  {
    "crc",
    { ridge = 0.03 },
    { ridge = 0.1 },
    { ridge = 0.01 },
    { ridge = 0.003 },
    { ridge = 0.001 },
    { ridge = 1 },
    effort = 1e10,
    scales = true,
  },
  { "svm", { C = 10 }, { C = 1 }, scales = true },
  { "src", { lambda = 0.05 }, { lambda = 0.002 }, effort = 2e9 },
  { "llc", { neighbours = 7, ridge = 0.1 }, { neighbours = 70 }, effort = 1e11, scales = true },
  { "lcksvd2", {}, effort = 2e9 },
}
local SCALES = { "unit", "standard", "rms" }
local ENOUGH_HELD_OUT, MANY_SCALES_EFFORT = 2000, 1e10

---@alias Trial {recipe: string, settings: table, right: Matrix}

---The first setting is tried at each scale, and the others at the best of those.
---@param candidate table
---@param scales string[]
---@param data Batches
---@param limits table of cross-validation
---@return Trial
local function best_setting(candidate, scales, data, limits)
  local best
  for index = 2, #candidate do
    for _, scale in ipairs(best and { best.settings.scale } or scales) do
      local settings = merge(candidate[index], { scale = scale })
      local right = dictum.training.cross_validate(candidate[1], data, settings, limits)
      if not best or right:sum() > best.right:sum() then
        best = { recipe = candidate[1], settings = settings, right = right }
      end
    end
  end
  return best
end

---Whether a gain is more than twice its standard error (McNemar's test). The best of many tries
---wins a little by chance, so a later recipe must do that to replace an earlier one.
---@param right Matrix
---@param before Matrix
---@return boolean
local function beats(right, before)
  return right:sum() - before:sum() > 2 * math.sqrt(right:ne(before):sum())
end

---As `compare` takes a row.
---@param trial Trial
---@return string
local function spell(trial)
  local words = {}
  for name, value in pairs(trial.settings) do
    words[#words + 1] = name ~= "scale" and name .. "=" .. value or nil
  end
  table.sort(words)
  return table.concat(
    { trial.recipe .. ":scale=" .. trial.settings.scale, table.unpack(words) },
    ","
  )
end

---@param data Batches
---@param options table
---@return table
function classify.init(data, options)
  local effort, best = data.unscaled:shape(1) * data.unscaled:shape(2) ^ 2, nil
  local small = effort <= MANY_SCALES_EFFORT
  local limits = { folds = options.folds, enough = small and ENOUGH_HELD_OUT or 1 }
  local bar <close> = dictum.training.progress("choosing", #CANDIDATES)
  for _, candidate in ipairs(CANDIDATES) do
    local fits = not (data.gaps and best) or dictum.recipe(candidate[1]).gaps
    if fits and effort <= (candidate.effort or effort) then
      local scales = candidate.scales and small and not options.scale and SCALES or { data.scale }
      local found = best_setting(candidate, scales, data, limits)
      if not best or beats(found.right, best.right) then best = found end
    end
    bar:advance()
  end
  ---@cast best Trial
  local score = #best.right > 0
    and (", which got %.1f%% of the held-out samples right"):format(100 * best.right:mean())
  dictum.training.note("picked %s%s", spell(best), score or "")
  return {
    parameters = merge(
      dictum.training.fit(best.recipe, data, best.settings),
      { picked = spell(best) }
    ),
  }
end

function classify.step() end

---@param state table
---@return table
function classify.finish(state)
  return state.parameters
end

return classify
