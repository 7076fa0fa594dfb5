-- One dictionary whose atoms have classes. A signal is coded with all of them, and the cost of
-- class c is |x - D_c s_c|^2, with that class's part alone, and that of any shared atoms.
local coder = require "dictum.solvers.coder"
local coder_options = require "dictum.solvers.coder_options"
local native = require "dictum.native"
local residual = require "dictum.predictors.residual"
local text = require "dictum.base.text"

local predictor = { radius = residual.radius, gaps = true }

---@type Declarations
predictor.parameters = {
  dictionaries = { type = "table", help = "a list of one" },
  atom_labels = {
    type = "matrix",
    help = "a row with the class of each atom, in rising order; 0 for one that all share",
  },
  coder = residual.parameters.coder,
  neighbours = { type = "count", help = "in place of the coder, LLC with this many" },
  locality = { type = "nonnegative", help = "and this `ridge`" },
  projection = {
    type = "matrix",
    help = "in place of the coder, this times the signal",
  },
  relative = {
    default = true,
    type = "boolean",
    help = "with a projection, each cost is divided by |s_c|^2",
  },
  ridge = {
    type = "positive",
    help = "if the projection is ridge regression, its weight, which serves samples with gaps",
  },
  means = { type = "matrix", help = "a column m_c for each class" },
  mean_weight = { type = "nonnegative", help = "with `means`, this times |s - m_c|^2 is added" },
  shared_weight = {
    type = "nonnegative",
    help = "and the code of the shared atoms is drawn to theirs, by this times |s_0 - m_0|^2 / 2",
  },
}

---@param parameters table
---@param classes integer
function predictor.check(parameters, classes)
  local D = type(parameters.dictionaries) == "table" and parameters.dictionaries[1]
  local labels = native.real_matrix(parameters.atom_labels, "`atom_labels`")
  if not D or #labels ~= D:shape(2) or labels:max() ~= classes then
    text.fail(
      "the predictor `class_residual` needs one dictionary, with `atom_labels` from 1 to %d",
      classes
    )
  end
  if parameters.shared_weight and not (parameters.means and labels:eq(0):any()) then
    text.fail "`shared_weight` needs `means`, and atoms with the label 0"
  end
  if not D or parameters.projection then return end
  parameters.dictionaries[1] = native.type(D) == "Dictionary" and D or native.dictionary(D)
  parameters.coder = parameters.neighbours
      and coder.coder("llc", { neighbours = parameters.neighbours, ridge = parameters.locality })
    or coder_options.read(parameters, "omp")
end

---@type table<Matrix, Matrix>
local forms = setmetatable({}, { __mode = "k" })

---Ridge coding costs ridge x' (DD' + ridge I)^-1 x. Where x has the entries that make that least, its code
---is the same as with them left out.
---@param parameters table
---@param signals Matrix
---@return Matrix
local function without_gaps(parameters, signals)
  local P = parameters.projection
  if not forms[P] then
    local D = native.matrix(parameters.dictionaries[1], { dtype = "f64" })
    forms[P] = (D * D:t() + parameters.ridge * native.eye(D:shape(1))):inv()
  end
  return native.fill_cheapest(forms[P], signals)
end

---@type table<Matrix, Dictionary>
local extended = setmetatable({}, { __mode = "k" })

---The pull on the shared atoms' code is an error on rows that are added to the atoms and the signals.
---@param parameters table
---@param signals Matrix
---@return Sparse
local function code_with_pull(parameters, signals)
  local D, means, root =
    parameters.dictionaries[1], parameters.means, math.sqrt(parameters.shared_weight)
  local shared = parameters.atom_labels:eq(0):find()
  extended[means] = extended[means]
    or native.dictionary(
      native.vcat(D, root * shared:t():eq(native.range(1, D:shape(2))):astype(D:dtype()))
    )
  local targets = (root * means(shared, 1))
    :astype(signals:dtype())
    :columns(native.ones(1, signals:shape(2), { dtype = "i32" }))
  return (parameters.coder(extended[means], native.vcat(signals, targets)))
end

---@param parameters table
---@param signals Matrix
---@return Matrix[]
function predictor.encode(parameters, signals)
  if parameters.shared_weight then return { code_with_pull(parameters, signals) } end
  if parameters.projection then
    return {
      parameters.projection * (parameters.gaps and without_gaps(parameters, signals) or signals),
    }
  end
  return residual.encode(parameters, signals)
end

---|s_c|^2 for each class and signal.
---@param S Matrix
---@param labels Matrix
---@return Matrix
local function class_squares(S, labels)
  local present, sizes = labels:unique()
  local ends = native.zeros(1, present:max()):set(present, sizes):cumsum()
  local running = native.vcat(native.zeros(1, S:shape(2)), S):pow(2):cumsum(1)
  return running:rows(ends + 1) - running:rows(native.hcat({ 0 }, ends)("1:" .. #ends) + 1)
end

---@type table<Matrix, {residuals: Matrix, squares: Matrix}>
local maps_of = setmetatable({}, { __mode = "k" })

---With the projection's rows P_c, a class's residual is (I - D_c P_c) x, and |s_c|^2 is
---x' P_c' P_c x. Where the atoms far outnumber a signal's entries, these small matrices save coding.
---@param parameters table
---@param X Matrix
---@return Matrix
local function costs_without_codes(parameters, X)
  local P, labels, length, count = parameters.projection, parameters.atom_labels, X:shape()
  if not maps_of[P] then
    local D, residuals, squares = native.matrix(parameters.dictionaries[1]), {}, {}
    for class = 1, labels:max() do
      local own = P:rows(labels:eq(class)):astype "f64"
      residuals[class] = native.eye(length) - D:columns(labels:eq(class)) * own
      squares[class] = own:t() * own
    end
    maps_of[P] = { residuals = native.vcat(residuals), squares = native.vcat(squares) }
  end
  local sides = { length, labels:max(), count }
  local errors = (maps_of[P].residuals * X):reshape(sides):pow(2):sum(1)
  local sizes = (maps_of[P].squares * X):reshape(sides):mul(X:reshape { length, 1, count }):sum(1)
  local dtype = P:dtype() == "f64" and "f64" or X:dtype()
  return errors:div(sizes:hinge() + 1e-12):reshape(sides[2], count):astype(dtype) --[[@as Matrix]]
end

---@param parameters table
---@param batch Batch
---@return Matrix
function predictor.costs(parameters, batch)
  local D, X, atoms = parameters.dictionaries[1], batch.signals, parameters.atom_labels
  local relative, shared = parameters.projection and parameters.relative ~= false, atoms:eq(0)
  local is_wide = #atoms > 4 * atoms:max() * X:shape(1)
  if relative and is_wide and not parameters.gaps and not shared:any() then
    return costs_without_codes(parameters, X)
  end
  local S = predictor.encode(parameters, X)[1]
  local own = S
  if shared:any() then
    X, D, own, atoms =
      X - D:columns(shared) * S:rows(shared), D:columns(~shared), S:rows(~shared), atoms(~shared)
  end
  local costs = native.group_errors(D, X, own, atoms, atoms:max(), parameters.gaps)
  if relative then return costs:div(class_squares(own, atoms) + 1e-12):astype(costs:dtype()) end
  local means = parameters.means
  if not means then return costs end
  return costs
    + parameters.mean_weight * (S:norm(1):pow(2) - 2 * means:t() * S + means:norm(1):pow(2):t())
end

return predictor
