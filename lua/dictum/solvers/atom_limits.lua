-- Learning atoms within limits. The sums A = S S' and B = X S' make the error a quadratic in D. The
-- built-in limits are met atom by atom, in C; a user's projection by projected gradient steps.
local constraints = require "dictum.solvers.constraints"
local native = require "dictum.native"
local options = require "dictum.base.options"
local text = require "dictum.base.text"

local atom_limits = {}

---@type Declarations
local BUILT_IN = {
  nonnegative_atoms = { type = "boolean", help = "keep the atoms at 0 or above" },
  atom_sparsity = { type = "count", help = "the most entries of an atom that are not 0" },
}

---@type Declarations
atom_limits.options = options.merge(BUILT_IN, {
  project = {
    type = "function",
    help = "your own limits: it takes the atoms, and returns the nearest allowed ones",
  },
})

local STEPS_FOR_A_SWEEP = 8

---The name of a limit that is set, if one is.
---@param settings table<string, any>
---@return string?
function atom_limits.first_set(settings)
  local built_in = settings.nonnegative_atoms and "nonnegative_atoms"
    or settings.atom_sparsity and "atom_sparsity"
  if built_in and settings.project then text.fail("give `project` or `%s`, not both", built_in) end
  return built_in or settings.project and "project" or nil
end

---Long atoms are shortened, or they would grow to dodge the penalty on the codes. The user's limits come last.
---@param D Matrix
---@param project function
---@return Matrix
local function project_in_ball(D, project)
  local function nearest(atoms)
    local result = native.real_matrix(project(atoms), "the result of `project`")
    if result:shape(1) ~= D:shape(1) or result:shape(2) ~= D:shape(2) then
      text.fail("`project` turned %dx%d atoms into %dx%d", D:shape(1), D:shape(2), result:shape())
    end
    return result:astype(D:dtype())
  end
  return nearest(constraints.project(nearest(D), "ball"))
end

---@param D Matrix
---@param settings table<string, any>
---@return Matrix
function atom_limits.start(D, settings)
  if settings.project then return project_in_ball(D, settings.project) end
  return atom_limits.first_set(settings) and native.start_atoms(D, options.pick(BUILT_IN, settings))
    or D
end

---FISTA on tr(D A D') / 2 - tr(B D'). The sums of |A|'s columns bound the curvature for each atom.
---@param D Matrix
---@param sums Matrix B and then A
---@param project function
---@param steps integer
---@return Matrix
local function descend(D, sums, project, steps)
  local length, atoms = D:shape()
  local B = sums("1:" .. #D):reshape(length, atoms)
  local A = sums(#D + 1 .. ":end"):reshape(atoms, atoms)
  local curvatures, ahead = A:abs():sum(1), D
  for step = 1, steps do
    local slope = native.where(curvatures:gt(0), (ahead * A - B):div(curvatures), 0)
    local moved = project_in_ball((ahead - slope):astype(D:dtype()), project)
    D, ahead = moved, moved + (step - 1) / (step + 2) * (moved - D)
  end
  return D
end

---As `online_update`, within the limits of `settings`.
---@param D Dictionary
---@param X Matrix
---@param S Sparse
---@param memory? table
---@param settings table<string, any>
---@param sweeps integer
---@return Dictionary
---@return table memory
function atom_limits.update(D, X, S, memory, settings, sweeps)
  local step = options.merge(options.pick(BUILT_IN, settings), {
    mask = settings.mask,
    sharded = settings.sharded,
    sweeps = settings.project and 0 or sweeps,
  })
  D, memory = native.online_update(D, X, S, memory, step)
  if not settings.project then return D, memory end
  return native.dictionary(
    descend(D:atoms(), memory.sums, settings.project, sweeps * STEPS_FOR_A_SWEEP)
  ),
    memory
end

return atom_limits
