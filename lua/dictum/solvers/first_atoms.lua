-- The atoms that learning starts from.
local dct = require "dictum.solvers.dct"
local kmeans = require "dictum.solvers.kmeans"
local missing = require "dictum.solvers.missing"
local native = require "dictum.native"
local options = require "dictum.base.options"
local stream = require "dictum.io.stream"
local text = require "dictum.base.text"

local first_atoms = {}

local DEFAULT_ATOMS = 256

---Settles `atoms`, and makes `init` a Matrix if there is one.
---@param source Stream
---@param settings table<string, any>
function first_atoms.check(source, settings)
  if type(settings.init) == "string" then
    if settings.init ~= "dct" then
      text.fail('init must be a Matrix or "dct", not %s', text.describe(settings.init))
    end
    settings.init =
      dct.for_length(source.length, settings.atoms or DEFAULT_ATOMS):astype(source.dtype)
  end
  if settings.init then
    settings.init = native.real_matrix(settings.init, "init")
    local rows, cols, length, count = source.length, source.total, settings.init:shape()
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
end

---Here a gap has its row's mean.
---@param source Stream
---@param settings table<string, any>
---@return Matrix
function first_atoms.make(source, settings)
  if settings.init and settings.method ~= "kmeans" then return settings.init end
  if settings.mask then
    local X = source:load()
    source = stream.open(missing.fill(X, missing.mean(X, 2)), { sharded = source.sharded })
  end
  if settings.method == "kmeans" then
    return kmeans
      .kmeans(source --[[@as any]], settings.atoms, options.pick(kmeans.options, settings))
      :normalise()
  end
  -- Noise makes up for too few signals.
  local drawn = source:draw(settings.atoms, settings.seed)
  local noise = native.randn(
    source.length,
    settings.atoms - drawn:shape(2),
    { seed = settings.seed, dtype = source.dtype }
  )
  return native.hcat(drawn, noise):normalise()
end

return first_atoms
