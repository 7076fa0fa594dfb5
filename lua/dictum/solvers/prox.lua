-- `dictum.prox`. Each operator gives the Y that minimises |Y - X|^2 / 2 + t penalty(Y), or the nearest
-- Y in a set. They are made of operations that `grad` traces.
local native = require "dictum.native"
local options = require "dictum.base.options"
local text = require "dictum.base.text"

local prox = {}

---@type Declarations
prox.options = {
  axis = {
    type = "count",
    help = "1 for each column, 2 for each row; by default the columns, or a single row",
  },
}

---@param X any
---@return any
local function operand(X)
  local plain = native.untrace(X)
  local is_array = native.type(plain) == "Array" or native.type(plain) == "Image"
  local checked = native.real_matrix(is_array and plain:reshape(-1, 1) or plain, "X")
  return (is_array or native.type(X) == "Traced") and X or checked
end

---For the operators that treat each entry by itself, t may have one for each.
---@param t any
---@return any
local function amounts(t)
  local plain = native.untrace(t)
  if type(plain) ~= "userdata" and type(plain) ~= "table" then
    return options.accept("t", "penalty", t)
  end
  plain = native.array(plain)
  if not (plain:ge(0) & plain:isfinite()):all() then
    text.fail "t must be finite, and at least 0"
  end
  return type(t) == "table" and plain or t
end

---@param X any
---@param t any
---@return any
local function soft(X, t)
  return (X - t):hinge() - (-X - t):hinge()
end

---Calls `body(X, settings)` with the vectors as columns.
---@param name string
---@param X any
---@param given? table
---@param body fun(X: any, settings: table<string, any>): any
---@return any
local function on_columns(name, X, given, body)
  return text.within("prox." .. name, function()
    local settings = options.check(prox[name .. "_options"] or prox.options, given)
    X = operand(X)
    local rows, cols, more = X:shape()
    if more then text.fail "X must be a Matrix; :reshape gives one" end
    local axis = settings.axis or rows == 1 and 2 or 1
    if axis > 2 then text.fail("axis must be 1 or 2, not %d", axis) end
    settings.axis = nil
    if rows * cols == 0 then return X end
    return axis == 1 and body(X, settings) or body(X:t(), settings):t()
  end)
end

---The soft threshold: the penalty is |Y|_1. `t` is a number, or has one for each entry, row or column.
---@param X MatrixLike
---@param t number|Matrix
---@return Matrix
function prox.l1(X, t)
  return text.within("prox.l1", function()
    return soft(operand(X), amounts(t))
  end)
end

---The hard threshold: the penalty counts the entries that are not 0, so those past sqrt(2 t) stay.
---@param X MatrixLike
---@param t number|Matrix
---@return Matrix
function prox.l0(X, t)
  return text.within("prox.l0", function()
    X = operand(X)
    return native.where(X:pow(2):gt(2 * amounts(t)), X, 0)
  end)
end

---@type Declarations
prox.elastic_net_options =
  { ridge = { default = 1, type = "penalty", help = "the weight of |Y|^2 / 2" } }

---The penalty is |Y|_1 + ridge |Y|^2 / 2.
---@param X MatrixLike
---@param t number|Matrix
---@param given? table
---@return Matrix
function prox.elastic_net(X, t, given)
  return text.within("prox.elastic_net", function()
    local ridge = options.check(prox.elastic_net_options, given).ridge
    X, t = operand(X), amounts(t)
    return soft(X, t):div(1 + ridge * t)
  end)
end

---@type Declarations
prox.group_options = options.merge(prox.options, {
  groups = {
    type = "grouping",
    help = "each entry's group, or the size of groups of consecutive ones; by default all are one",
  },
  weights = { type = "matrix", help = "a factor of t for each group" },
})

---The penalty is the sum of the norms of the groups, in each column. With `{axis = 2}` alone it is that
---of the joint lasso.
---@param X MatrixLike
---@param t number
---@param given? table
---@return Matrix
function prox.group(X, t, given)
  return on_columns("group", X, given, function(columns, settings)
    settings.groups = settings.groups or columns:shape(1)
    return native.shrink_groups(columns, options.accept("t", "penalty", t), settings)
  end)
end

---@type Declarations
prox.tree_options = options.merge(prox.options, {
  parents = {
    type = "grouping",
    help = "each entry's parent, and 0 for a root; or how many children each has",
  },
  weights = { type = "matrix", help = "a factor of t for each entry's group" },
})

---The same, with a group for each entry and its descendants.
---@param X MatrixLike
---@param t number
---@param given? table
---@return Matrix
function prox.tree(X, t, given)
  return on_columns("tree", X, given, function(columns, settings)
    if not settings.parents then
      text.fail "give `parents`: each entry's parent, and 0 for a root"
    end
    return native.shrink_groups(columns, options.accept("t", "penalty", t), settings)
  end)
end

---Total variation in one dimension: the penalty is the sum of |y_i+1 - y_i| down each column. `prox.l1`
---of the result is the fused lasso.
---@param X MatrixLike
---@param t number
---@param given? table
---@return Matrix
function prox.fused(X, t, given)
  return on_columns("fused", X, given, function(columns)
    return native.fuse(columns, options.accept("t", "penalty", t))
  end)
end

---The penalty is the sum of the singular values, which are soft-thresholded.
---@param X MatrixLike
---@param t number
---@return Matrix
function prox.nuclear(X, t)
  return on_columns("nuclear", X, { axis = 1 }, function(whole)
    local U, values, V = native.svd(whole)
    return U:mul((values - options.accept("t", "penalty", t)):hinge()) * V:t()
  end)
end

---What must be taken from each column so that the parts above 0 sum to `total`. It is the greatest, over
---k, of what the k largest entries have in excess of that, divided by k.
---@param X any
---@param total any
---@return any
local function level(X, total)
  local counts = native.range(1, X:shape(1)):t():astype(X:dtype())
  return (X:sort({ axis = 1, descending = true }):cumsum(1) - total):div(counts):max(1)
end

---The nearest columns that are at 0 or above and sum to `total`, which by default is 1.
---@param X MatrixLike
---@param total? number
---@param given? table
---@return Matrix
function prox.simplex(X, total, given)
  return on_columns("simplex", X, given, function(columns)
    return (columns - level(columns, options.accept("the total", "penalty", total or 1))):hinge()
  end)
end

---The nearest columns with |y|_1 at most `radius`, which by default is 1.
---@param X MatrixLike
---@param radius? number
---@param given? table
---@return Matrix
function prox.l1_ball(X, radius, given)
  return on_columns("l1_ball", X, given, function(columns)
    local cut = level(columns:abs(), options.accept("the radius", "penalty", radius or 1)):hinge()
    return soft(columns, cut)
  end)
end

---The nearest entries from `low` to `high`, which by default are 0 and no limit. Each may be a Matrix.
---@param X MatrixLike
---@param low? number|Matrix
---@param high? number|Matrix
---@return Matrix
function prox.box(X, low, high)
  return text.within("prox.box", function()
    low, high = low or 0, high or math.huge
    if not native.array((native.untrace(low))):le(high):all() then
      text.fail "low must be no more than high"
    end
    return operand(X):maximum(low):minimum(high)
  end)
end

return prox
