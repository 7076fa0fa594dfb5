-- Coders as values: a definition from coders/, or a user's own, with its options set.
local catalogue = require "dictum.base.catalogue"
local native = require "dictum.native"
local options = require "dictum.base.options"
local public = require "dictum.base.public"
local text = require "dictum.base.text"
local tree = require "dictum.base.tree"

---@class Coder
---@field name string
---@field options Declarations
---@field settings table<string, any> the values of its options
---@field code fun(D: MatrixLike, X: MatrixLike, options: table): any, any, any
---@field greedy? boolean it only chooses atoms, so K-SVD may refit their coefficients
---@field source? string for a user's own, its file or name
---@overload fun(D: MatrixLike, X: MatrixLike, options?: table): Sparse, Matrix, table
local Coder = { __name = "Coder" }

local coder = {}

---@param value any
---@param name string
---@param rows integer
---@param cols integer
local function check_result(value, name, rows, cols)
  local plain = native.untrace(value)
  local kind = native.type(plain)
  local is_matrix = kind == "Matrix" or kind == "Sparse"
  if is_matrix and plain:shape(1) == rows and plain:shape(2) == cols then return end
  local given = is_matrix and ("%dx%d"):format(plain:shape()) or text.describe(plain)
  text.fail("its %s must be a %dx%d matrix, not %s", name, rows, cols, given)
end

---A user's coder may give dense codes, and nothing else.
---@param D any
---@param X any
---@param given? table options for this call alone
---@return Sparse
---@return Matrix
---@return table
function Coder:__call(D, X, given)
  if given ~= nil then return coder.coder(self, given)(D, X) end
  if not self.source then return self.code(D, X, self.settings) end
  D = type(D) == "userdata" and D or native.matrix(D)
  X = type(X) == "userdata" and X or native.matrix(X)
  local S, R, info = self.code(D, X, options.merge(self.settings))
  local title, count = ('the coder "%s"'):format(self.name), X:shape(2)
  text.within(title, check_result, S, "codes", D:shape(2), count)
  if R ~= nil then text.within(title, check_result, R, "costs", 1, count) end
  S = native.sparse(S)
  local facts = { mean_atoms = S:nnz() / math.max(1, count) }
  return S, R or (X - D * S):pow(2):sum(1), options.merge(facts, info)
end

---As `--set coder=` takes it.
---@return string
function Coder:__tostring()
  local words = { self.source or self.name }
  for _, key in ipairs(text.sorted_keys(self.settings)) do
    local value = self.settings[key]
    local plain = type(value) ~= "userdata" and type(value) ~= "table" and type(value) ~= "function"
    words[#words + 1] = ("%s=%s"):format(key, plain and value or text.describe(value))
  end
  return table.concat(words, ":")
end

---@param other any
---@return boolean
function Coder:__eq(other)
  local same = getmetatable(self) == getmetatable(other) and self.code == other.code
  for key in pairs(same and self.options or {}) do
    same = same and self.settings[key] == other.settings[key]
  end
  return same
end

---A coder, which is called as `S, R, info = coder(D, X)`, perhaps with options for that call, such as
---a `mask`. The source is a built-in name, a .lua file, another coder, a table of `options` and
---`code(D, X, options)`, or that function alone. A name or a file may be followed by options, as in
---"omp:sparsity=4". Your `code` returns the codes, and perhaps a row of costs, which are otherwise |x
---- Ds|^2.
---@param source any
---@param settings? table
---@return Coder
function coder.coder(source, settings)
  local words, bare, own = {}, catalogue.unwrap(source, "code")
  for name, make in pairs(public.library.coders) do
    if bare == make then bare = name end
  end
  if type(bare) == "string" then
    bare, words = catalogue.split(bare)
  end
  local made = catalogue.find("coder", bare, { "code" })
  if getmetatable(bare) == Coder then made.source = bare.source end
  made.settings = text.within(made.name, function()
    local all = options.merge(
      made.settings,
      options.from_settings(made.options, words),
      own,
      settings and options.accept("the options", "table", settings)
    )
    return options.check(made.options, all)
  end)
  return setmetatable(made, Coder --[[@as table]])
end

---The same coder, which takes NaN for a gap in a signal.
---@param value Coder
---@return Coder
function coder.with_gaps(value)
  if not value.options.mask then
    text.fail('the signals have gaps, and the coder "%s" takes no `mask`', value.name)
  end
  return coder.coder(value, { mask = true })
end

---What a file keeps of a coder.
---@alias CoderRecord {name: string, source: string?, settings: table<string, any>}

---Stands in a record for an option that was set to a function, since code is never saved.
local FUNCTION = "(function)"

---@param value Coder
---@return CoderRecord
function coder.record(value)
  local settings = tree.copy(value.settings)
  for key, setting in pairs(settings) do
    if type(setting) == "function" then
      settings[key] = setting ~= value.options[key].default and FUNCTION or nil
    end
  end
  return { name = value.name, source = value.source, settings = settings }
end

---The user's own definition that a record names. A guess among several would go unnoticed.
---@param record CoderRecord
---@param supplied table[]
---@return table<string, any>
local function supplied_for(record, supplied)
  local found = catalogue.supplied("coder", record, supplied, "code")
  for _, other in ipairs(supplied) do
    local is_rival = type(other.code) == "function" and other.code ~= found.code
    if
      is_rival and (other.name == found.name or record.name == "custom" and found.name ~= "custom")
    then
      text.fail(
        '`with` has several coders that could be "%s": give only its own, or give each a `name`',
        record.name
      )
    end
  end
  return found
end

---A record names no file to run: a user's own coder must be among those `supplied`.
---@param record CoderRecord
---@param supplied table[]
---@return Coder
function coder.restore(record, supplied)
  local definition = record.source and supplied_for(record, supplied)
    or catalogue.built_in("coder", record.name)
  local settings = options.merge(record.settings)
  for key, setting in pairs(settings) do
    if setting == FUNCTION then
      settings[key] = (definition.settings or {})[key]
        or text.fail(
          'the coder "%s" had a function for `%s`: give it to `with` with that set',
          record.name,
          key
        )
    end
  end
  local restored =
    coder.coder(options.merge(definition, { name = record.name, settings = {} }), settings)
  restored.source = record.source
  return restored
end

return coder
