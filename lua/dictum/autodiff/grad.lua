-- Reverse-mode differentiation. Native operations write the tape (src/bind/tape.h); this walks it.
local native = require "dictum.native"
local options = require "dictum.base.options"
local text = require "dictum.base.text"
local tree = require "dictum.base.tree"

local grad = {}

local NESTED = "grad: calls of it cannot be nested, so no gradient passes through a solver that "
  .. "calls it, such as lasso_proximal or an optimiser"

local variable_types =
  { number = true, Matrix = true, Array = true, Image = true, Sparse = true, Dictionary = true }

---The tape of the innermost call of `grad` that is running.
local current = nil

local Tape = {
  __close = function(tape)
    tape.closed, current = true, tape.outer
    for index = #tape, 1, -1 do
      tape[index] = nil
    end
  end,
}

---@return table?
function grad.tape()
  return current
end

---The plain value of a traced one, or of each in a table. No gradient flows through it.
---@param value any
---@return any
function grad.detach(value)
  if type(value) == "table" and getmetatable(value) then return value end
  if type(value) ~= "table" then return (native.untrace(value)) end
  local plain = {}
  for key, item in pairs(value) do
    plain[key] = grad.detach(item)
  end
  return plain
end

---Runs the adjoint of a user's operation.
---@param record table
local function pull_custom(record)
  local result, _, seed = native.untrace(record.result)
  if not seed then return end
  local given = type(result) == "number" and seed:get(1) or seed
  local gradients = { record.adjoint(given, result, table.unpack(record.plain, 1, record.plain.n)) }
  for index, argument in ipairs(record) do
    if native.type(argument) == "Traced" then
      if gradients[index] == nil then
        text.fail("%s: its adjoint gives no gradient for argument %d", record.name, index)
      end
      text.within(record.name, native.add_gradient, argument, gradients[index])
    end
  end
end

---@param parted? true decompositions part their repeated values (src/autodiff/adjoints.h)
---@return table
local function open_tape(parted)
  current = setmetatable({ outer = current, parted = parted }, Tape)
  return current
end

---@param x any
---@param tape table
---@return any
local function trace(x, tape)
  return tree.map(function(leaf)
    if native.type(leaf) == "Traced" then text.fail(NESTED) end
    if not variable_types[native.type(leaf)] then
      text.fail(
        "grad: x must be a Matrix, an Array, a number or a table of them, not %s",
        text.describe(leaf)
      )
    end
    return native.trace_value(leaf, tape)
  end, x)
end

---The sum of `f(x)` as `grad` would find it, where operations that otherwise round to f32 do not.
---@param f fun(x: any): any
---@param x any
---@return number
function grad.value(f, x)
  local tape <close> = open_tape()
  return native.sum((native.untrace((f(trace(x, tape))))))
end

---@param f fun(x: any): any
---@param x any
---@param parted? true
---@return table results the value, the gradient, and what else `f` returned
---@return boolean repeats the gradient passed the vectors of a repeated value
local function differentiate(f, x, parted)
  local tape <close> = open_tape(parted)
  local variables = trace(x, tape)
  -- `f` gets tables of its own, which it may change.
  local results = table.pack(f(tree.rebuild(variables, tree.leaves(variables))))
  local value, owner = native.untrace(results[1])
  if type(value) ~= "number" then
    local array = variable_types[native.type(value)]
    if not array or #value ~= 1 then
      local given = array and ("%s entries"):format(table.concat({ value:shape() }, "x"))
        or text.describe(value)
      text.fail("grad: the function must return one number, such as a :sum(), not %s", given)
    end
    value = value:get(1)
  end
  if owner and owner ~= tape then text.fail(NESTED) end
  if owner then native.add_gradient(results[1], 1) end
  -- A checkpoint's own `pull` adds records.
  local repeats = false
  while tape[1] do
    local record = table.remove(tape)
    local pull = record.pull or record.adjoint and pull_custom or native.pull_record
    pull(record)
    repeats = repeats or record.repeats
  end
  local gradient = tree.map(function(variable)
    local plain, _, slope = native.untrace(variable)
    return slope and (type(plain) == "number" and slope:get(1) or slope) or false
  end, variables)
  return table.pack(value, gradient, table.unpack(grad.detach(results), 2, results.n)), repeats
end

---As `dictum.grad`, but the gradient has false where the value does not depend on a variable.
---@param f fun(x: any): any
---@param x any
---@return number value
---@return any gradient
---@return any ... what else `f` returned
function grad.reached(f, x)
  options.accept("grad: the first argument", "function", f)
  local random = native.random_state()
  local results, repeats = differentiate(f, x)
  if repeats then
    native.random_state(random)
    results[2] = differentiate(f, x, true)[2]
  end
  return table.unpack(results, 1, results.n)
end

---The value of `f(x)`, which is one number, and its gradient in the form of `x`: a Matrix, an
---Array, an Image, a number, or nested tables of them. Anything else that `f` returns follows, as
---plain values. If `f` uses the vectors of an `svd` or `eigen` whose values repeat, it is called twice.
---@param f fun(x: any): any
---@param x any
---@return number value
---@return any gradient
---@return any ...
function grad.grad(f, x)
  local results = table.pack(grad.reached(f, x))
  results[2] = tree.map(function(leaf, slope)
    if slope or type(leaf) == "number" then return slope or 0.0 end
    local dtype = leaf:dtype() == "f32" and "f32" or "f64"
    return native.shaped_like(native.zeros({ leaf:shape() }, { dtype = dtype }), leaf)
  end, x, results[2])
  return table.unpack(results, 1, results.n)
end

---@type Declarations
local operation_fields = {
  name = { default = "operation", type = "string" },
  forward = { type = "function" },
  adjoint = { type = "function" },
}

---A differentiable function from `{name, forward, adjoint}`. `forward(...)` gets plain values and
---returns one. `adjoint(gradient, result, ...)` gets the gradient of the loss with respect to that
---result, and returns the gradient with respect to each argument.
---@param definition {name: string?, forward: function, adjoint: function}
---@return function
function grad.operation(definition)
  local fields = text.within("operation", options.check, operation_fields, definition)
  if not fields.forward or not fields.adjoint then
    text.fail "operation: it needs the functions `forward` and `adjoint`"
  end
  return function(...)
    local record, tape =
      { name = fields.name, adjoint = fields.adjoint, plain = table.pack(...) }, nil
    for index = 1, record.plain.n do
      record[index] = record.plain[index] or false
      local plain, owner = native.untrace(record.plain[index])
      if owner and (owner.closed or (tape or owner) ~= owner) then
        text.fail("%s: argument %d was traced by another call of dictum.grad", fields.name, index)
      end
      record.plain[index], tape = plain, tape or owner
    end
    local result = fields.forward(table.unpack(record.plain, 1, record.plain.n))
    if native.type(result) == "Traced" then
      text.fail("%s: pass each traced value as an argument of its own", fields.name)
    end
    if not tape then return result end
    record.result = native.trace_value(result, tape)
    tape[#tape + 1] = record
    return record.result
  end
end

return grad
