-- What `lasso_proximal` needs of a penalty on the codes: one of `dictum.prox`, or a user's.
local catalogue = require "dictum.base.catalogue"
local native = require "dictum.native"
local options = require "dictum.base.options"
local prox = require "dictum.solvers.prox"
local public = require "dictum.base.public"
local text = require "dictum.base.text"

---@class Penalty
---@field name? string of a built-in one
---@field step fun(Z: Matrix, t: number): Matrix its proximal operator
---@field costs fun(S: Matrix): Matrix|number its value, as each signal's share

local penalties = {}

---A total in equal shares.
---@param S Matrix
---@param total number
---@return number
local function shared(S, total)
  return total / S:shape(2)
end

---The value of each built-in penalty, if it is not 0.
---@type table<string, fun(S: Matrix, settings: table): Matrix|number>
local values = {
  l0 = function(S)
    return S:ne(0):sum(1)
  end,
  l1 = function(S)
    return S:abs():sum(1)
  end,
  elastic_net = function(S, settings)
    return S:abs():sum(1) + settings.ridge / 2 * S:pow(2):sum(1)
  end,
  group = function(S, settings)
    local rest, columns = options.merge(settings), settings.axis == 2 and S:t() or S
    rest.axis, rest.groups = nil, not rest.parents and (rest.groups or columns:shape(1)) or nil
    local sums = native.sum_group_norms(columns, rest)
    return settings.axis == 2 and shared(S, sums:sum()) or sums
  end,
  fused = function(S, settings)
    local columns = settings.axis == 2 and S:t() or S
    local above = native.vcat(columns:row(1), columns):rows("1:" .. columns:shape(1))
    local sums = (columns - above):abs():sum(1)
    return settings.axis == 2 and shared(S, sums:sum()) or sums
  end,
  nuclear = function(S)
    return shared(S, select(2, native.svd(S)):sum())
  end,
}
values.tree = values.group

---@type Declaration
local SIZE = { default = 1, type = "nonnegative" }

---The options of each, with the arguments of a projection among them.
---@type table<string, Declarations>
local declared = {
  l0 = {},
  l1 = {},
  nuclear = {},
  elastic_net = prox.elastic_net_options,
  group = prox.group_options,
  tree = prox.tree_options,
  fused = prox.options,
  l1_ball = options.merge(prox.options, { radius = SIZE }),
  simplex = options.merge(prox.options, { total = SIZE }),
  box = { low = { type = "any" }, high = { type = "any" } },
}

---@param name string
---@param given? table
---@param nonnegative boolean
---@return Penalty
local function built_in(name, given, nonnegative)
  if not declared[name] then text.unknown("proximal operator", name, text.sorted_keys(declared)) end
  if nonnegative and name == "nuclear" then
    text.fail "`nonnegative` does not go with the nuclear norm"
  end
  local settings = options.check(declared[name], given)
  settings.axis = declared[name].axis and (settings.axis or 1)
  local function apply(Z, t)
    if name == "box" then return prox.box(Z, settings.low, settings.high) end
    if values[name] then return prox[name](Z, t, settings) end
    return prox[name](Z, settings.radius or settings.total, { axis = settings.axis })
  end
  return {
    name = name,
    step = function(Z, t)
      if not nonnegative or name == "simplex" then return apply(Z, t) end
      -- Fusing keeps the order of neighbours, so there the negative entries go afterwards.
      return name == "fused" and apply(Z, t):hinge() or apply(Z:hinge(), t)
    end,
    costs = function(S)
      return values[name] and values[name](S, settings) or 0
    end,
  }
end

---@param settings table<string, any> `prox`, `penalty` and `nonnegative`
---@return Penalty
function penalties.read(settings)
  local source, given = catalogue.unwrap(settings.prox, "step")
  for name, operator in pairs(public.library.prox) do
    if source == operator then source = name end
  end
  if type(source) == "string" then
    if settings.penalty then text.fail "`penalty` is for a `prox` of your own" end
    return built_in(source, given, settings.nonnegative)
  end
  options.accept("prox", "function", source)
  if settings.nonnegative then
    text.fail "with a `prox` of your own, let that keep the codes at 0 or above"
  end
  return {
    step = function(Z, t)
      local S = native.real_matrix(source(Z, t), "the result of `prox`")
      if S:shape(1) ~= Z:shape(1) or S:shape(2) ~= Z:shape(2) then
        text.fail("`prox` turned %dx%d codes into %dx%d", Z:shape(1), Z:shape(2), S:shape())
      end
      return S:astype(Z:dtype())
    end,
    costs = function(S)
      return settings.penalty and shared(S, native.sum((settings.penalty(S)))) or 0
    end,
  }
end

return penalties
