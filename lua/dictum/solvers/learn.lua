-- Dictionary learning without labels: code the signals, update the atoms, repeat.
local atom_limits = require "dictum.solvers.atom_limits"
local cluster = require "dictum.io.cluster"
local coder = require "dictum.solvers.coder"
local coder_options = require "dictum.solvers.coder_options"
local dual = require "dictum.solvers.dual"
local files = require "dictum.io.files"
local first_atoms = require "dictum.solvers.first_atoms"
local limits = require "dictum.base.limits"
local missing = require "dictum.solvers.missing"
local native = require "dictum.native"
local options = require "dictum.base.options"
local progress = require "dictum.base.progress"
local seeds = require "dictum.base.seeds"
local stream = require "dictum.io.stream"
local text = require "dictum.base.text"

local learn = {}

---@type Declarations
learn.options = options.merge(stream.options, atom_limits.options, {
  atoms = {
    type = "count",
    most = limits.ATOMS,
    help = "the size of the dictionary; by default that of `init`, or 256",
  },
  sparsity = { type = "count", help = "the most atoms in a code; by default a tenth of the rows" },
  max_squared_error = { type = "nonnegative", help = "stop coding a signal at this error" },
  lambda = coder_options.shorthand.lambda,
  ridge = coder_options.shorthand.ridge,
  nonnegative = {
    type = "boolean",
    help = "keep the lasso's codes at 0 or above; for the atoms, see `nonnegative_atoms`",
  },
  mask = {
    type = "mask",
    help = "0 where X is missing, and may hold anything; or true, for its NaNs",
  },
  coder = coder_options.coder,
  method = {
    type = "ksvd|exact_ksvd|mod|online|descent|dual|kmeans",
    help = "by default ksvd with OMP, mod with another coder, descent with limits on atoms, online past `memory`",
  },
  iterations = {
    type = "natural",
    help = "passes over the signals; by default 20, or for online enough for 1,000 steps",
  },
  batch = { default = 512, type = "count", help = "signals in a step of online learning" },
  init = { type = "any", help = 'starting atoms, or "dct"; by default signals drawn at random' },
  callback = {
    type = "function",
    help = "gets the dictionary and `info` after each pass; false stops learning",
  },
  seed = { type = "integer", help = "seeds the start; by default `dictum.seed()`" },
})

local DEFAULT_PASSES, ONLINE_STEPS, DESCENT_SWEEPS = 20, 1000, 5

---@class Learning
---@field source Stream
---@field settings table<string, any>
---@field coder Coder
---@field D Dictionary
---@field info table
---@field memory? table of online learning

---One pass of each method. It returns the sum of this rank's costs, and what its last update
---reported.
---@type table<string, fun(job: Learning): number, table>
local passes = {}

---@param job Learning
---@return number, table
function passes.ksvd(job)
  local X = job.source:load()
  local S, R = job.coder(job.D, X)
  local D, _, report = native.ksvd_step(job.D, X, S, {
    exact = job.settings.method == "exact_ksvd",
    sharded = job.source.sharded,
    mask = job.settings.mask,
  })
  job.D = D
  return R:sum(), report
end
passes.exact_ksvd = passes.ksvd

---@param job Learning
---@return number, table
function passes.dual(job)
  local X = job.source:load()
  local S, R = job.coder(job.D, X)
  job.D = dual.dual_update(job.D, X, S)
  return R:sum(), {}
end

---Block coordinate descent on the atoms, which is online learning with one batch and no memory.
---@param job Learning
---@return number, table
function passes.descent(job)
  local X = job.source:load()
  local S, R = job.coder(job.D, X)
  job.D, job.memory = atom_limits.update(job.D, X, S, nil, job.settings, DESCENT_SWEEPS)
  return R:sum(), job.memory
end

---@param job Learning
---@return number, table
function passes.mod(job)
  local total, sums, report = 0, nil, {}
  for X, last in job.source:chunks() do
    local S, R = job.coder(job.D, X)
    total = total + R:sum()
    if last then
      job.D, report = native.finish_mod(
        job.D,
        X,
        S,
        { sharded = job.source.sharded, mask = job.settings.mask },
        sums
      )
    else
      sums = native.statistics(job.D, X, S) + (sums or 0)
    end
  end
  return total, report
end

---@param job Learning
---@return number, table
function passes.online(job)
  local total, replaced, settings = 0, 0, job.settings
  local batches, count =
    job.source:shuffled(settings.batch, seeds.first_of_round(settings.seed, #job.info.errors))
  local bar <close> = progress.start("online", count)
  for X in batches do
    local S, R = job.coder(job.D, X)
    job.D, job.memory = atom_limits.update(job.D, X, S, job.memory, settings, 1)
    total, replaced = total + R:sum(), replaced + job.memory.replaced
    bar:advance()
  end
  return total, { replaced = replaced }
end

---Signals with a mask are held in memory, with NaN in their gaps.
---@param X any
---@param settings table<string, any>
---@return Stream
local function open(X, settings)
  if not settings.mask or native.type(X) == "Stream" then return stream.open(X, settings) end
  if type(X) == "string" then
    if settings.sharded then
      text.fail "with a mask, give each rank its share of the signals as a Matrix"
    end
    X = files.load(X)
  end
  X, settings.mask = missing.mark(X, settings.mask, "the signals"), true
  return stream.open(X, settings)
end

---@param settings table<string, any>
---@param source Stream
---@param greedy? boolean
---@return string
local function choose_method(settings, source, greedy)
  local limit = atom_limits.first_set(settings)
  local method = settings.method
    or not source.whole and "online"
    or limit and "descent"
    or greedy and "ksvd"
    or "mod"
  if source.sharded and (method == "dual" or method == "exact_ksvd") then
    text.fail("the method %s cannot be sharded", method)
  end
  if settings.mask and method == "dual" then text.fail "the method dual takes no mask" end
  if limit and method ~= "online" and method ~= "descent" then
    text.fail("`%s` needs the method descent or online, not %s", limit, method)
  end
  return method
end

---@param X any
---@param given? table
---@return Learning
local function prepare(X, given)
  local settings = options.check(learn.options, given)
  local chosen = coder_options.read_strictly(settings)
  local source = open(X, settings)
  local rows, cols = source.length, source.total
  if rows == 0 or cols == 0 then text.fail("there are no signals: X is %dx%d", rows, cols) end
  first_atoms.check(source, settings)
  settings.seed, settings.sharded = settings.seed or native.seed(), source.sharded
  settings.method = choose_method(settings, source, chosen.greedy)
  local enough = settings.method == "online" and math.ceil(ONLINE_STEPS * settings.batch / cols)
  settings.iterations = settings.iterations or math.min(enough or DEFAULT_PASSES, DEFAULT_PASSES)
  return {
    source = source,
    settings = settings,
    coder = settings.mask and coder.with_gaps(chosen) or chosen,
    D = native.dictionary(atom_limits.start(first_atoms.make(source, settings), settings)),
    info = { errors = {}, replaced = 0 },
  }
end

---Learns a dictionary for the columns of `X`, which may be the path of an .npy file. `info` has the
---mean cost (`error`) of coding with the result, that during each pass (`errors`), the number of
---atoms `replaced`, and for MOD the last `condition` number.
---@param X MatrixLike|string
---@param given? table
---@return Dictionary
---@return table info
function learn.learn(X, given)
  local job = text.within("learn", prepare, X, given) --[[@as Learning]]
  local source, info, pass = job.source, job.info, passes[job.settings.method]
  local bar <close> = progress.start("learning", job.settings.iterations)
  for iteration = 1, pass and job.settings.iterations or 0 do
    local total, report = pass(job)
    info.errors[iteration] = cluster.total(total, source.sharded) / source.total
    info.replaced, info.condition = info.replaced + (report.replaced or 0), report.condition
    bar:advance()
    if job.settings.callback and job.settings.callback(job.D, info) == false then break end
  end
  if job.memory and not job.settings.project then job.D = native.dictionary(job.D:normalise()) end
  local total = 0
  for chunk in source:chunks() do
    total = total + select(2, job.coder(job.D, chunk)):sum()
  end
  info.error = cluster.total(total, source.sharded) / source.total
  return job.D, info
end

return learn
