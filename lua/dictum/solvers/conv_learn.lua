-- Convolutional dictionary learning: a few iterations of ADMM on the maps, then a few projected
-- gradient steps on the atoms. Maps are kept sparse, so those steps cost little, and only one picture's
-- maps are ever dense.
local admm = require "dictum.solvers.conv_admm"
local constraints = require "dictum.solvers.constraints"
local limits = require "dictum.base.limits"
local native = require "dictum.native"
local options = require "dictum.base.options"
local problems = require "dictum.solvers.conv_problem"
local progress = require "dictum.base.progress"
local seeds = require "dictum.base.seeds"
local text = require "dictum.base.text"

local conv_learn = {}

---@type Declarations
conv_learn.options = options.merge(problems.penalty, {
  atoms = {
    type = "count",
    most = limits.ATOMS,
    help = "how many; by default those of `init`, or 32",
  },
  size = options.merge(
    problems.window.size,
    { default = 8, help = "of an atom, as for `correlate`" }
  ),
  boundary = options.merge(problems.window.boundary, { default = "wrap" }),
  masks = { type = "table", help = "one for each picture, with 0 where that is missing" },
  method = {
    default = "batch",
    type = "batch|online",
    help = "update the atoms after each pass, or after each picture",
  },
  iterations = {
    type = "natural",
    help = "passes; by default 40, or online enough for 100 pictures",
  },
  init = { type = "matrix", help = "starting atoms; by default noise" },
  seed = { type = "integer", help = "seeds the start and the order; by default `dictum.seed()`" },
})

local DEFAULT_ATOMS, BATCH_PASSES, ONLINE_PICTURES = 32, 40, 100
local WARM_STEPS, COLD_STEPS, ATOM_STEPS = 4, 30, 4
local REMEMBERED = 8 -- pictures, in online learning

---A picture with its maps.
---@alias ConvExample {problem: ConvProblem, state: AdmmState}

---@class ConvLearning
---@field images any[]
---@field settings table<string, any>
---@field D Matrix
---@field curvature number of the error in the atoms, relative to the energy of their maps
---@field draws integer

---@param job ConvLearning
---@param index integer
---@return ConvProblem
local function problem_at(job, index)
  local image, settings = job.images[index], job.settings
  local own = options.merge(settings, { mask = settings.masks and settings.masks[index] })
  image = type(image) == "string" and native.read_image(image) or image
  return text.within("picture " .. index, problems.new, job.D, image, own)
end

---A unit patch of `picture` for each atom, from strong places in different parts of it.
---@param job ConvLearning
---@param problem ConvProblem
---@param picture Array
---@return Matrix
local function strong_patches(job, problem, picture)
  job.draws = job.draws + 1
  local length, count = job.D:shape()
  local random =
    { seed = seeds.first_of_round(job.settings.seed, job.draws), dtype = job.D:dtype() }
  local energy = native.correlate(
    native.ones(length, 1, { dtype = random.dtype }),
    picture:pow(2),
    problem.window
  )
  local part = math.max(1, #energy // count)
  local places = (native.range(0, part * count - 1) % #energy + 1):reshape(part, count)
  local scores = energy:reshape(-1, 1)(places:reshape(1, -1)):reshape(part, count)
  local chosen = places:pick(scores:mul(native.rand(part, count, random):pow(4)):argmax(1)) - 1
  local maps = native.zeros(problem.shape, { dtype = random.dtype })
  for atom, place in ipairs(chosen:tolist()) do
    maps:set(
      (place // problem.positions * count + atom - 1) * problem.positions
        + place % problem.positions
        + 1,
      1
    )
  end
  local patches = native.gather_atoms(job.D, picture, maps, problem.window):normalise()
  return (patches + 0.1 * native.randn(length, count, random):normalise()):normalise()
end

---@param job ConvLearning
---@param example ConvExample
---@param steps integer
---@return number objective
local function code(job, example, steps)
  example.problem.D = job.D:astype(example.problem.x:dtype())
  local run, objective = admm.start(example.problem, example.state), 0
  for step = 1, steps do
    objective = admm.step(run, step == steps)
  end
  example.state = admm.state(run)
  return objective
end

---Each step is scaled by the energy of an atom's maps, projected on the unit ball, and then cut to the
---best point of its line. Atoms that no map uses become patches of a residual.
---@param job ConvLearning
---@param examples ConvExample[]
local function update_atoms(job, examples)
  local residuals, energy = {}, native.zeros(1, job.D:shape(2))
  for index, example in ipairs(examples) do
    example.problem.D = job.D:astype(example.problem.x:dtype())
    residuals[index] = problems.residual(example.problem, example.state.codes)
    energy = energy + example.state.codes:norm(1):pow(2):reshape(#energy, -1):sum(2):t()
  end
  local D, used = job.D, energy:gt(0)
  for _ = 1, used:any() and ATOM_STEPS or 0 do
    local descent = 0 * D
    for index, own in ipairs(examples) do
      descent = descent
        + native.gather_atoms(D, residuals[index], own.state.codes, own.problem.window)
    end
    local moved = constraints.project(D + descent:div(job.curvature * energy + ~used), "ball")
    local move, changes, rise = (moved - D):astype(D:dtype()), {}, 0
    for index, own in ipairs(examples) do
      changes[index] =
        problems.masked(own.problem, native.convolve(move, own.state.codes, own.problem.back))
      rise = rise + changes[index]:norm() ^ 2
    end
    if rise == 0 then break end
    local share = math.max(0, math.min(1, move:mul(descent):sum() / rise))
    D, job.curvature = D + share * move, rise / move:norm(1):pow(2):mul(energy):sum()
    for index in ipairs(examples) do
      residuals[index] = residuals[index] - share * changes[index]
    end
  end
  local last = job.draws % #examples + 1
  job.D = used:all() and D
    or native.where(used, D, strong_patches(job, examples[last].problem, residuals[last]))
end

---Each gives a function that makes one pass, and returns the sum of the objectives.
---@type table<string, fun(job: ConvLearning): fun(pass: integer): number>
local methods = {}

function methods.batch(job)
  local examples = {}
  for index in ipairs(job.images) do
    examples[index] = { problem = problem_at(job, index), state = {} }
  end
  return function()
    local total = 0
    for _, example in ipairs(examples) do
      total = total + code(job, example, WARM_STEPS)
    end
    update_atoms(job, examples)
    return total
  end
end

function methods.online(job)
  local recent = {}
  return function(pass)
    local total, seed = 0, seeds.first_of_round(job.settings.seed, -pass)
    for _, index in ipairs(native.randperm(#job.images, { seed = seed }):tolist()) do
      local example =
        { problem = problem_at(job, index), state = { rho = recent[1] and recent[1].state.rho } }
      total = total + code(job, example, COLD_STEPS)
      table.insert(recent, 1, example)
      recent[REMEMBERED + 1] = nil
      update_atoms(job, recent)
    end
    return total
  end
end

---@param images any
---@param given? table
---@return ConvLearning
local function prepare(images, given)
  local settings = options.check(conv_learn.options, given)
  images = type(images) == "table"
      and type(images[1]) ~= "table"
      and type(images[1]) ~= "number"
      and images
    or { images }
  if not images[1] then text.fail "there are no pictures" end
  if settings.masks and #settings.masks ~= #images then
    text.fail(
      "there are %s for %s",
      text.count(#settings.masks, "mask"),
      text.count(#images, "picture")
    )
  end
  local first = problems.array(
    type(images[1]) == "string" and native.read_image(images[1]) or images[1],
    "picture 1"
  )
  local size, length =
    type(settings.size) == "table" and settings.size or { settings.size, settings.size }, 1
  for axis, side in ipairs(size) do
    length = length * options.accept("size", "count", side)
    if side > (select(axis, first:shape()) or 1) then problems.refuse_size(size, first) end
  end
  length = length * (select(#size + 1, first:shape()) or 1)
  local dtype, init =
    first:dtype() == "f32" and "f32" or "f64",
    settings.init and native.real_matrix(settings.init, "init")
  if init and (settings.atoms or init:shape(2)) ~= init:shape(2) then
    text.fail("atoms is %d, but init has %d", settings.atoms, init:shape(2))
  end
  settings.seed = settings.seed or native.seed()
  settings.iterations = settings.iterations
    or settings.method == "batch" and BATCH_PASSES
    or math.min(BATCH_PASSES, math.ceil(ONLINE_PICTURES / #images))
  -- Noise ends in better minima than patches of the pictures do.
  init = init or native.randn(length, settings.atoms or DEFAULT_ATOMS, { seed = settings.seed })
  local D = init:astype(dtype):normalise()
  return { images = images, settings = settings, D = D, curvature = 1, draws = 0 }
end

---Learns unit atoms for `conv_lasso` from a picture, a batch, or a list of pictures or paths, of any
---sizes. Give it the high parts of photos' `low_pass`. `info` has the mean objective of a picture in each
---pass (`errors`), and in the last (`error`). Online, it holds only the last few pictures.
---@param images any
---@param given? table
---@return Dictionary
---@return table info
function conv_learn.conv_learn(images, given)
  return text.all_within("conv_learn", function()
    local job = prepare(images, given)
    local pass, info = methods[job.settings.method](job), { errors = {} }
    local bar <close> = progress.start("conv_learn", job.settings.iterations)
    for iteration = 1, job.settings.iterations do
      info.errors[iteration] = pass(iteration) / #job.images
      bar:advance()
    end
    info.error = info.errors[#info.errors]
    return native.dictionary(job.D:normalise()), info
  end)
end

return conv_learn
