-- scikit-learn's problems in dictum's calls. Signals are columns here, as everywhere in Lua.
local dataset = require "dictum.dataset"
local dictum = require "dictum"
local loader = require "dictum.training.recipe_loader"
local model = require "dictum.model"
local native = require "dictum.native"
local options = require "dictum.base.options"

local estimators = { data_options = dataset.options }

---@param D Matrix
---@param X Matrix
---@param alpha number
---@param nonnegative boolean
---@return Sparse
function estimators.threshold(D, X, alpha, nonnegative)
  return dictum.sparse(dictum.soft_threshold(D:t() * X, alpha, { nonnegative = nonnegative }))
end

---@param name string of a coder
---@param D Matrix
---@param X Matrix
---@param settings table
---@return Sparse
function estimators.encode(name, D, X, settings)
  return (dictum[name](D, X, settings))
end

---`dictum.learn`, until a pass lowers the cost by less than the share `tolerance`.
---@param X Matrix
---@param settings table
---@param tolerance number
---@param observe? fun(D: Matrix, pass: integer, cost: number)
---@return Matrix atoms
---@return number[] costs
function estimators.learn(X, settings, tolerance, observe)
  local function go_on(D, info)
    local before, cost = info.errors[#info.errors - 1], info.errors[#info.errors]
    if observe then observe(D:atoms(), #info.errors, cost) end
    return not before or before - cost >= tolerance * cost and cost > 0
  end
  local D, info = dictum.learn(X, options.merge(settings, { method = "descent", callback = go_on }))
  return D:atoms(), info.errors
end

---One step of online learning. The memory is kept out of Python's sight, since it is large.
---@param state table|function a first one of `atoms` and `memory`, or the result of the last step
---@param X Matrix
---@param coding table
---@param nonnegative_atoms boolean
---@return fun(): table state
---@return number cost the mean
---@return number change the norm of that of the atoms
function estimators.learn_from(state, X, coding, nonnegative_atoms)
  local old = type(state) == "function" and state() or state --[[@as table]]
  local S, R = dictum.lasso(old.atoms, X, coding)
  local D, memory =
    dictum.online_update(old.atoms, X, S, old.memory, { nonnegative_atoms = nonnegative_atoms })
  return function()
    return { atoms = D, memory = memory }
  end,
    R:mean(),
    (D - old.atoms):norm()
end

---The factors of a start by `init`, with W and H of equal size.
---@param X Matrix
---@param settings table `atoms` and `seed`
---@param init string
---@return Matrix
function estimators.nmf_start(X, settings, init)
  local like = { seed = settings.seed, dtype = X:dtype() }
  local noise = dictum.randn(X:shape(1), settings.atoms, like):abs()
  if init == "random" then return noise end
  local W, H = dictum.nmf(X, options.merge(settings, { iterations = 0 }))
  W = W:mul(H:norm(2):sqrt():t())
  local filler = init == "nndsvda" and X:mean()
    or init == "nndsvdar" and noise * X:mean() / 100
    or 0
  return dictum.where(W:gt(0), W, filler):astype(X:dtype())
end

---@alias Elastic {l1: number, l2: number}

local SWEEPS, PATIENCE = 6, 10

---`dictum.nmf` keeps its atoms of unit norm. With a penalty on both factors their sizes are free, so this goes on
---from there by the same sweeps.
---@param X Matrix
---@param settings table of `dictum.nmf`
---@param on_atoms Elastic
---@param on_codes Elastic
---@return Matrix W
---@return integer passes
---@return boolean converged
function estimators.nmf(X, settings, on_atoms, on_codes)
  local is_plain = on_atoms.l1 + on_atoms.l2 + on_codes.l1 + on_codes.l2 == 0
  local W, H, info =
    dictum.nmf(X, options.merge(settings, not is_plain and { iterations = 0 } or nil))
  local sizes = H:norm(2):sqrt():t()
  local factors, sides, costs = { W:mul(sizes), H:t():div(sizes:maximum(1e-30)) }, { X, X:t() }, {}
  if is_plain then return factors[1], #info.errors, info.converged end
  for pass = 1, settings.iterations do
    local cost = X:norm() ^ 2 / 2
    for own, penalty in ipairs { on_atoms, on_codes } do
      local other = factors[3 - own]
      local gram, targets =
        other:t() * other + penalty.l2 * dictum.eye(#sizes, { dtype = X:dtype() }),
        sides[own] * other
      local F = native.descend_rows(factors[own], gram, targets, penalty.l1, SWEEPS)
      factors[own], cost =
        F,
        cost + penalty.l1 * F:sum() + (own == 1 and penalty.l2 * F:norm() ^ 2 / 2 or (F:t() * F)
          :mul(gram)
          :sum() / 2 - F:mul(targets):sum())
    end
    costs[pass] = cost
    if settings.callback then settings.callback(factors[1], { errors = { cost / X:shape(2) } }) end
    if pass > PATIENCE and costs[pass - PATIENCE] - cost <= settings.tolerance * cost then
      return factors[1], pass, true
    end
  end
  return factors[1], settings.iterations, false
end

---A Dataset whose model will remember the `reading` that was asked for, and `facts`: the `columns` of a table, and the
---`label_dtype` in NumPy.
---@param source any
---@param reading table
---@param facts table
---@return Dataset
function estimators.dataset(source, reading, facts)
  local data = dataset.dataset(source, reading)
  local asked = next(reading) and { asked = options.recorded(reading) } or nil
  data.coding = options.merge(data.coding, facts, asked)
  return data
end

---@param trained Model
---@return table coding how its data was read
function estimators.coding(trained)
  local wanted = {
    space = true,
    values = true,
    columns = true,
    length = true,
    stacks = true,
    label_dtype = true,
  }
  return options.pick(wanted, model.coding(trained))
end

---The plain options in which a model of a built-in recipe differs from the defaults. Where a recipe that segments has
---no default, training has filled one in.
---@param trained Model
---@return table<string, any>
function estimators.changed_options(trained)
  local is_known, usual =
    pcall(loader.settings, select(2, pcall(loader.recipe, trained.recipe)), trained.task)
  local changed = {}
  for name, value in pairs(is_known and trained.options or {}) do
    local is_own = usual[name] ~= nil or trained.task ~= "segmentation"
    if is_own and type(value) ~= "table" and value ~= usual[name] and value ~= "(function)" then
      changed[name] = value
    end
  end
  return options.merge(changed, is_known and model.coding(trained).asked or nil)
end

return estimators
