-- Non-negative matrix factorisation. The batch method is hierarchical alternating least squares
-- (Cichocki and Phan, 2009), with several sweeps for each product (Gillis and Glineur, 2012), and each
-- factor carried on past its new value for as long as that lowers the error (Ang and Gillis, 2019).
local learn = require "dictum.solvers.learn"
local missing = require "dictum.solvers.missing"
local native = require "dictum.native"
local options = require "dictum.base.options"
local progress = require "dictum.base.progress"
local text = require "dictum.base.text"

local nmf = {}

---@type Declarations
nmf.options = {
  atoms = { type = "count", help = "the columns of W; by default those of `init`" },
  lambda = {
    default = 0,
    type = "nonnegative",
    help = "the weight of the sum of H, which makes H sparse",
  },
  method = {
    default = "batch",
    type = "batch|online",
    help = "online is `dictum.learn`'s, for very many signals",
  },
  iterations = {
    type = "natural",
    help = "the most passes over the signals; by default 500, or as `dictum.learn`",
  },
  tolerance = {
    default = 1e-4,
    type = "nonnegative",
    help = "batch stops once ten passes lower the objective by less than this share",
  },
  batch = learn.options.batch,
  mask = learn.options.mask,
  init = {
    type = "matrix",
    help = "the W to start from; by default from the leading singular vectors",
  },
  seed = learn.options.seed,
  callback = { type = "function", help = "gets W and `info` after each pass; false stops it" },
}

local MOST_PASSES, PATIENCE, MOST_ATOMS, SWEEPS = 500, 10, 4096, 6

---The greater of the two non-negative parts of each singular pair (Boutsidis and Gallopoulos, 2008). The
---pairs come from a random sketch, and need not be exact.
---@param X Matrix
---@param Xt Matrix
---@param atoms integer
---@param seed integer
---@return Matrix
local function singular_start(X, Xt, atoms, seed)
  local like, count = { seed = seed, dtype = X:dtype() }, math.min(atoms, X:shape())
  local function turn(A)
    local Z = A:astype "f64"
    local axes, squares = native.svd(Z:t() * Z)
    return (Z * axes:div((squares + 1e-12 * squares:max() + 1e-300):sqrt())):astype(A:dtype())
  end
  local V = turn(Xt * turn(X * native.randn(X:shape(2), count, like)))
  local U = turn(X * V)
  V = Xt * U
  local positive =
    U:hinge():norm(1):mul(V:hinge():norm(1)):ge((-U):hinge():norm(1):mul((-V):hinge():norm(1)))
  local W =
    native.hcat(native.where(positive, U, -U):hinge(), native.rand(X:shape(1), atoms - count, like))
  return W:normalise()
end

---How far a factor is carried past its new value. It grows while that works, up to a ceiling that falls
---when it does not.
---@param pace {share: number, ceiling: number, last: number}
---@param worked boolean
local function adjust(pace, worked)
  if worked then
    pace.last, pace.share, pace.ceiling =
      pace.share, math.min(pace.ceiling, 1.05 * pace.share), math.min(1, 1.01 * pace.ceiling)
  else
    pace.share, pace.ceiling = pace.share / 1.5, pace.last
  end
end

---With unit atoms, lambda |w| sum(h) is at most lambda sum(h) (|w|^2 + 1) / 2, which is a ridge on w.
---@param X Matrix
---@param settings table<string, any>
---@param info table
---@return Matrix W
---@return Matrix H
local function alternate(X, settings, info)
  local present, lambda = settings.mask and missing.present(X), settings.lambda
  X = present and missing.fill(X, missing.mean(X, 2)) or X
  local Xt, energy = X:t(), X:norm() ^ 2
  local W = settings.init or singular_start(X, Xt, settings.atoms, settings.seed)
  local function code(atoms, start, sweeps)
    return native.descend_rows(start, atoms:t() * atoms, Xt * atoms, lambda, sweeps)
  end
  local Ht = code(W, native.zeros(X:shape(2), settings.atoms, { dtype = X:dtype() }), 4 * SWEEPS)
  local W_ahead, Ht_ahead, pace = W, Ht, { share = 0.5, ceiling = 1, last = 1 }
  local errors, passes = info.errors, settings.iterations or MOST_PASSES
  local bar <close> = progress.start("nmf", passes)
  for pass = 1, passes do
    if present then
      X = native.where(present, X, W * Ht:t())
      Xt, energy = X:t(), X:norm() ^ 2
    end
    local coded = code(W_ahead, Ht_ahead, SWEEPS)
    Ht_ahead = (coded + pace.share * (coded - Ht)):hinge()
    local gram, targets, sums = Ht_ahead:t() * Ht_ahead, X * Ht_ahead, Ht_ahead:sum(1)
    local fitted = native.descend_rows(W_ahead, gram + (lambda * sums):diag(), targets, 0, SWEEPS)
    local norms = fitted:norm(1)
    local error = (energy + (fitted:t() * fitted):mul(gram):sum()) / 2
      - fitted:mul(targets):sum()
      + lambda * norms:mul(sums):sum()
    errors[pass] = math.max(0, error) / X:shape(2)
    local worked = pass == 1 or errors[pass] <= errors[pass - 1]
    W_ahead, Ht_ahead =
      worked and (fitted + pace.share * (fitted - W)):hinge() or fitted,
      worked and Ht_ahead or coded
    adjust(pace, worked)
    local scales = native.where(norms:gt(0), norms, 1)
    W, W_ahead, Ht, Ht_ahead =
      fitted:div(scales), W_ahead:div(scales), coded:mul(scales), Ht_ahead:mul(scales)
    bar:advance()
    if settings.callback and settings.callback(W, info) == false then break end
    local before = errors[pass - PATIENCE]
    info.converged = before ~= nil
      and math.abs(before - errors[pass]) <= settings.tolerance * before
    if info.converged then break end
  end
  return W, code(W, Ht, 4 * SWEEPS):t()
end

---@param X Matrix
---@param settings table<string, any>
---@param info table
---@return Matrix W
---@return Matrix H
local function online(X, settings, info)
  local own = { nonnegative = true, nonnegative_atoms = true }
  own.callback = settings.callback
    and function(D, so_far)
      return settings.callback(D:atoms(), so_far)
    end
  local D, learnt = learn.learn(X, options.merge(options.pick(learn.options, settings), own))
  info.errors = learnt.errors
  return D:atoms(),
    native
      .lasso(D, X, { lambda = settings.lambda, nonnegative = true, mask = settings.mask })
      :dense()
end

---@param X Matrix
---@param name string
local function refuse_negative(X, name)
  local negative = X:lt(0)
  if not negative:any() then return end
  local place, rows = negative:argmax() - 1, X:shape(1)
  text.fail(
    "%s has the negative value %g at row %d, column %d",
    name,
    X:get(place + 1),
    place % rows + 1,
    place // rows + 1
  )
end

---@param given_X any
---@param given? table
---@return Matrix
---@return Matrix
---@return table
local function factorise(given_X, given)
  local settings = options.check(nmf.options, given)
  local X = missing.mark(given_X, settings.mask, "the signals")
  settings.mask, settings.seed = settings.mask and true or nil, settings.seed or native.seed()
  if #X == 0 then text.fail("there are no signals: X is %dx%d", X:shape()) end
  refuse_negative(X, "X")
  if settings.init then
    local W = native.real_matrix(settings.init, "init")
    if W:shape(1) ~= X:shape(1) or W:shape(2) ~= (settings.atoms or W:shape(2)) or #W == 0 then
      text.fail(
        "init is %dx%d, but W is %dx%s",
        W:shape(1),
        W:shape(2),
        X:shape(1),
        settings.atoms or "atoms"
      )
    end
    refuse_negative(W, "init")
    settings.init, settings.atoms = W:astype(X:dtype()):normalise(), W:shape(2)
  end
  if not settings.atoms then text.fail "give the number of `atoms`" end
  if settings.atoms > MOST_ATOMS then text.fail("the limit is %d atoms", MOST_ATOMS) end
  local info = { errors = {} }
  local W, H = (settings.method == "online" and online or alternate)(X, settings, info)
  local rest = settings.mask and missing.fill(X - W * H, 0) or X - W * H
  info.error = (rest:norm() ^ 2 / 2 + settings.lambda * H:sum()) / X:shape(2)
  if info.error * 0 ~= 0 then text.fail("X is so large that its error overflows %s", X:dtype()) end
  return W, H, info
end

---Minimises |X - WH|^2 / 2 + lambda sum(H) over non-negative W and H, where W has unit columns. `info`
---has that over the number of signals (`error`), the same during each pass (`errors`), and for the batch
---method whether it `converged`.
---@param X MatrixLike
---@param given? table
---@return Matrix W
---@return Matrix H
---@return table info
function nmf.nmf(X, given)
  return text.all_within("nmf", factorise, X, given)
end

return nmf
