-- Dictionary learning without labels: code the signals, update the atoms, repeat.
local coder = require "dictum.coder"
local dual = require "dictum.dual"
local kmeans = require "dictum.kmeans"
local native = require "dictum.native"
local options = require "dictum.options"
local progress = require "dictum.progress"
local text = require "dictum.text"

local learn = {}

---@type Declarations
learn.options = {
  atoms = { type = "count", help = "the size of the dictionary; by default that of `init`, or 256" },
  sparsity = { type = "count", help = "the most atoms in a code; by default a tenth of the rows" },
  max_squared_error = { type = "nonnegative", help = "stop coding a signal at this error" },
  lambda = coder.options.lambda,
  nonnegative = coder.options.nonnegative,
  method = {
    type = "ksvd|exact_ksvd|mod|dual|kmeans",
    help = "the update; by default ksvd, or mod with `lambda`",
  },
  iterations = { default = 20, type = "natural", help = "passes over the signals" },
  init = { type = "matrix", help = "starting atoms; by default signals drawn at random" },
  seed = { type = "integer", help = "seeds the start; by default `dictum.seed()`" },
}

local DEFAULT_ATOMS = 256

---Unit atoms drawn from the non-zero signals, and from noise if there are too few of those.
---@param X Matrix
---@param count integer
---@param seed integer
---@return Matrix
function learn.draw_atoms(X, count, seed)
  local usable = X:norm(1):find()
  local order = native.randperm(#usable, { seed = seed })
  local drawn = math.min(count, #usable)
  local noise = native.randn(X:shape(1), count - drawn, { seed = seed, dtype = X:dtype() })
  return native.hcat(X:columns(usable(order(native.range(1, drawn)))), noise):normalise()
end

---@type table<string, fun(D: Array, X: Matrix, S: Sparse): Dictionary, table>
local updates = {
  mod = native.mod_update,
  dual = dual.dual_update,
  ksvd = function(D, X, S)
    local updated, _, info = native.ksvd_step(D, X, S)
    return updated, info
  end,
  exact_ksvd = function(D, X, S)
    local updated, _, info = native.ksvd_step(D, X, S, { exact = true })
    return updated, info
  end,
}

---@param X Array
---@param given? table
---@return {X: Matrix, settings: table<string, any>}
local function prepare(X, given)
  local settings = options.check(learn.options, given)
  X = native.real_matrix(X, "the signals")
  local rows, cols = X:shape()
  if rows == 0 or cols == 0 then text.fail("there are no signals: X is %dx%d", rows, cols) end
  if settings.init then
    settings.init = native.real_matrix(settings.init, "init")
    local length, count = settings.init:shape()
    if length ~= rows then
      local advice = (count == rows or length == cols) and "; one of them may need :t()" or ""
      text.fail("init is %dx%d but the signals are %dx%d%s", length, count, rows, cols, advice)
    end
    if settings.atoms and settings.atoms ~= count then
      text.fail("atoms is %d, but init has %d", settings.atoms, count)
    end
    settings.atoms = count
  end
  settings.atoms = settings.atoms or DEFAULT_ATOMS
  settings.seed = settings.seed or native.seed()
  settings.method = settings.method or settings.lambda and "mod" or "ksvd"
  coder.check_choice(settings)
  if not settings.max_squared_error and not settings.lambda then
    settings.sparsity = settings.sparsity or math.max(1, rows // 10)
  end
  return { X = X, settings = settings }
end

---Learns a dictionary for the columns of `X`. `info` has the mean cost (`error`) of coding with
---the result, that before each pass (`errors`), the number of atoms `replaced`, and for MOD the
---last `condition` number.
---@param X Array
---@param given? table
---@return Dictionary
---@return {error: number, errors: number[], replaced: integer, condition: number?} info
function learn.learn(X, given)
  local job = text.within("learn", prepare, X, given)
  local signals, settings = job.X, job.settings
  local info = { errors = {}, replaced = 0 }
  local D
  if settings.method == "kmeans" then
    local centres = kmeans.kmeans(signals, settings.atoms, options.pick(kmeans.options, settings))
    D = native.dictionary(centres:normalise())
  else
    D = native.dictionary(settings.init or learn.draw_atoms(signals, settings.atoms, settings.seed))
    local bar <close> = progress.start("learning", settings.iterations)
    for iteration = 1, settings.iterations do
      local S, R = coder.code(D, signals, settings)
      local report
      D, report = updates[settings.method](D, signals, S)
      info.errors[iteration] = R:mean()
      info.replaced = info.replaced + (report.replaced or 0)
      info.condition = report.condition
      bar:advance()
    end
  end
  info.error = select(2, coder.code(D, signals, settings)):mean()
  return D, info
end

return learn
