-- What the recipes share whose atoms are the training samples themselves.
local learn = require "dictum.solvers.learn"
local missing = require "dictum.solvers.missing"
local native = require "dictum.native"
local options = require "dictum.base.options"

local exemplars = {}

local MOST_ATOMS, COMPLETING_ATOMS = 8192, 16

---Joins a list with the atoms of each class into `dictionaries`, a list of one, and `atom_labels`, as
---the predictor `class_residual` takes them. Any `shared` atoms come first, with the label 0.
---@param parts MatrixLike[]
---@param shared? MatrixLike
---@return {dictionaries: Matrix[], atom_labels: Matrix}
function exemplars.join(parts, shared)
  local all, labels = shared and { shared, table.unpack(parts) } or parts, {}
  for index, part in ipairs(all) do
    labels[index] =
      native.full(1, native.matrix(part):shape(2), shared and index - 1 or index, { dtype = "i32" })
  end
  return { dictionaries = { native.hcat(all) }, atom_labels = native.hcat(labels) }
end

---An atom needs every entry, so a sample with gaps takes those from a dictionary of its class.
---@param X Matrix
---@param all Matrix the signals of every class
---@param seed integer
---@return Matrix
local function complete(X, all, seed)
  if not missing.any(X) then return X end
  local means = native.where(missing.present(X):any(2), missing.mean(X, 2), missing.mean(all, 2))
  local centred = X - means
  local size = missing.fill(centred, 0):norm() / math.sqrt(X:shape(2))
  local coding = { lambda = 0.05 * size, ridge = 0.5, mask = true }
  local atoms = math.max(1, math.min(COMPLETING_ATOMS, X:shape(2) // 3, X:shape(1)))
  local D = learn.learn(
    centred,
    options.merge(coding, { atoms = atoms, method = "descent", iterations = 10, seed = seed })
  )
  return missing.fill(X, means + D * native.lasso(D, centred, coding))
end

---The training samples as atoms, in the form that `join` gives: `settings.atoms` of each class, drawn
---with `settings.seed`, or all of them up to 8192.
---@param data Batches
---@param settings table
---@return table
function exemplars.exemplars(data, settings)
  local parts, all = {}, #data:sample().labels <= MOST_ATOMS
  for class in ipairs(data.classes) do
    local X = data:signals(class)
    if data.gaps then X = complete(X, data:sample().signals, settings.seed) end
    local count = math.min(
      X:shape(2),
      settings.atoms or all and MOST_ATOMS or math.max(1, MOST_ATOMS // #data.classes)
    )
    parts[class] = count == X:shape(2) and X
      or X:columns(native.randperm(X:shape(2), { seed = settings.seed + class })("1:" .. count))
  end
  return exemplars.join(parts)
end

return exemplars
