-- Samples from arrays, as numbers or as pictures: in memory, or in an .npz, .mat or .npy file.
local files = require "dictum.io.files"
local missing = require "dictum.solvers.missing"
local native = require "dictum.native"
local options = require "dictum.base.options"
local paths = require "dictum.base.paths"
local picture_arrays = require "dictum.dataset.picture_arrays"
local progress = require "dictum.base.progress"
local text = require "dictum.base.text"

local from_arrays = {}

-- Parts of a name that tell labels or masks from the pictures beside them.
local TRUTH_NAMES = { "label", "mask", "target", "truth", "seg", "annot", "^gt", "^y" }

---@param value any
---@return boolean
local function is_array(value)
  return native.type(value) == "Array"
end

---@param value any
---@return boolean
local function is_vector(value)
  if type(value) == "table" then return true end
  return type(value) == "userdata" and not is_array(value) and math.min(value:shape()) == 1
end

---@param rows? boolean
---@return SampleAxis?
local function axis_said(rows)
  return rows ~= nil and (rows and "rows" or "columns") or nil
end

---Labels as a list. A matrix of 0 and 1 with a single 1 for each sample gives the place of that.
---@param labels any
---@return (string|number)[]
local function as_list(labels)
  if type(labels) == "table" then
    for _, label in ipairs(labels) do
      if label == false then options.accept("each label", "number", label) end
    end
    return labels
  end
  labels = native.real_matrix(labels, "the labels")
  if is_vector(labels) then return labels:tolist() end
  for axis = 1, 2 do
    if labels:nnz(axis):eq(1):all() and labels:sum(axis):eq(1):all() then
      return labels:argmax(axis):tolist()
    end
  end
  text.fail("the labels must be a row, a column or one-hot, not %dx%d", labels:shape())
  error "unreachable"
end

---The samples as columns. The number of labels, or else the model's length, tells how they lie.
---@param matrix Matrix
---@param count? integer
---@param length? integer
---@param samples? "rows"|"columns"
---@return Matrix
---@return "rows"|"columns"
local function orient(matrix, count, length, samples)
  local rows, cols = matrix:shape()
  local as_columns, as_rows =
    count and cols == count or not count and rows == length,
    count and rows == count or not count and cols == length
  if as_columns and as_rows and not samples then
    text.fail(
      "the signals are %dx%d, so say whether samples are rows or columns: --rows or --columns",
      rows,
      cols
    )
  end
  if samples and as_columns == as_rows or not count and not as_columns and not as_rows then
    as_rows = samples == "rows"
  end
  local result = as_rows and matrix:t() or matrix
  if count and result:shape(2) ~= count then
    text.fail("the signals are %dx%d, but there are %s", rows, cols, text.count(count, "label"))
  end
  return result, as_rows and "rows" or "columns"
end

---A row for each target. They lie as the samples did, unless there is only one.
---@param targets Matrix
---@param matrix Matrix with samples as columns
---@param were_rows? boolean
---@return Matrix
local function as_targets(targets, matrix, were_rows)
  local count = matrix:shape(2)
  local turned = #targets == count and is_vector(targets) and targets:reshape(1, -1)
    or were_rows and targets:t()
    or targets
  if turned:shape(2) ~= count then
    local advice = turned:shape(1) == count and "; :t() would fit" or ""
    text.fail(
      "the targets are %dx%d, but there are %s%s",
      targets:shape(1),
      targets:shape(2),
      text.count(count, "sample"),
      advice
    )
  end
  return turned
end

---Whether the labels have a 0, and each is the name of a class rather than its place.
---@param labels (string|number)[]
---@param classes (string|number)[]
---@return boolean
local function names_zero(labels, classes)
  local named, zero = {}, false
  for _, class in ipairs(classes) do
    named[tonumber(class) or class] = true
  end
  for _, label in ipairs(labels) do
    if not named[label] then return false end
    zero = zero or label == 0
  end
  return zero
end

---Signals are columns, as everywhere in Lua. Whole labels from 1 keep their values, and 0 means not
---labelled unless it is among the `classes`.
---@param fields table<string, any>
---@return RawSamples
function from_arrays.in_memory(fields)
  if (fields.labels == nil) == (fields.targets == nil) then
    text.fail "give `labels` with the `signals`, or else `targets`"
  end
  if fields.targets then
    local matrix, targets =
      missing.mark(fields.signals, fields.mask, "the signals"), native.matrix(fields.targets)
    matrix = fields.rows and matrix:t() or matrix
    return { matrix = matrix, targets = as_targets(targets, matrix, fields.rows) }
  end
  local matrix, labels =
    missing.mark(fields.signals, fields.mask, "the signals"), as_list(fields.labels)
  if fields.rows then matrix = matrix:t() end
  local rows, cols = matrix:shape()
  if cols ~= #labels then
    text.fail(
      "the signals are %dx%d, but there are %s%s",
      rows,
      cols,
      text.count(#labels, "label"),
      rows == #labels and "; :t() would fit" or ""
    )
  end
  local classes, greatest = fields.classes, 0
  for _, label in ipairs(labels) do
    greatest = type(label) == "number"
        and label >= 0
        and label % 1 == 0
        and math.max(greatest, label)
      or math.huge
  end
  if not classes and greatest <= math.max(1000, #labels) then
    classes = native.range(1, math.tointeger(greatest) or 0):tolist()
  end
  if not classes or greatest == math.huge or names_zero(labels, classes) then
    return { matrix = matrix, labels = labels, classes = classes }
  end
  local names, zero = {}, false
  for index, label in ipairs(labels) do
    if label == 0 then
      names[index], zero = fields.classes and "" or false, true
    else
      names[index] = classes[label]
        or text.fail("label %d is %d, but there are %d classes", index, label, #classes)
    end
  end
  if zero then
    local advice = fields.classes and "" or (" or give classes = {0, ..., %d}"):format(greatest)
    local message =
      "warning: the label 0 means not labelled; if it is a class, add 1 to the labels%s"
    progress.note(message, advice)
  end
  return { matrix = matrix, labels = names, classes = classes }
end

---The names of the arrays that pass a test. A matrix or list needs more than one entry.
---@param arrays table<string, any>
---@param test fun(value: any, name: string): boolean
---@return string[]
local function names_where(arrays, test)
  local names = {}
  for name, value in pairs(arrays) do
    local several = (type(value) == "userdata" or type(value) == "table") and #value > 1
    if (several or is_array(value)) and test(value, name) then names[#names + 1] = name end
  end
  return names
end

---@param value any
---@return boolean
local function is_matrix(value)
  return not is_vector(value) and not is_array(value)
end

---@param name string
---@return boolean
local function names_truth(name)
  for _, pattern in ipairs(TRUTH_NAMES) do
    if name:lower():find(pattern) then return true end
  end
  return false
end

---What a file holds, and what is known of how to read it.
---@class ArrayFile
---@field arrays table<string, any>
---@field problems table<string, string>
---@field stored table<string, string>
---@field given table<string, any>
---@field before table<string, any> how the model's training data was read
---@field labelled boolean
---@field usual SampleAxis

---The array that the user names, or that the model was trained on, or the only one that fits.
---@param file ArrayFile
---@param role "signals"|"labels"|"targets"
---@param fitting string[]
---@return string
local function pick(file, role, fitting)
  local arrays, name, remembered = file.arrays, file.given[role], file.before[role]
  if name and file.problems[name] then text.fail("%s: %s", name, file.problems[name]) end
  if name and not arrays[name] then text.unknown("array", name, text.sorted_keys(arrays)) end
  if name or arrays[remembered] then return name or remembered end
  if #fitting ~= 1 then
    text.fail(
      "which array has the %s? Say --%s NAME; it holds %s",
      role,
      role,
      table.concat(text.sorted_keys(arrays), ", ")
    )
  end
  return fitting[1]
end

---@param file ArrayFile
---@return RawSamples
local function read_numbers(file)
  local arrays = file.arrays
  if type(file.given.targets) == "table" then text.fail "several targets must be in one array" end
  local regresses = file.labelled and (file.given.targets or file.before.target_names)
  local reading =
    { targets = regresses and pick(file, "targets", names_where(arrays, is_vector)) or nil }
  reading.signals = pick(
    file,
    "signals",
    names_where(arrays, function(value, name)
      return is_matrix(value) and name ~= reading.targets
    end)
  )
  reading.labels = file.labelled
      and not regresses
      and pick(file, "labels", names_where(arrays, is_vector))
    or nil
  local targets = reading.targets
    and text.within(reading.targets, native.matrix, arrays[reading.targets])
  local labels = reading.labels and as_list(arrays[reading.labels])
  local matrix = missing.mark(arrays[reading.signals], true, reading.signals)
  if missing.any(matrix) then
    progress.note(
      "note: the NaNs of %s, %d in all, are taken as gaps",
      reading.signals,
      matrix:ne(matrix):nnz()
    )
  end
  matrix, reading.samples = orient(
    matrix,
    labels and #labels or targets and math.max(targets:shape()),
    file.before.length,
    axis_said(file.given.rows) or file.before.samples
  )
  return {
    matrix = matrix,
    labels = labels,
    reading = reading,
    targets = targets and as_targets(targets, matrix, reading.samples == "rows"),
  }
end

---@param array Array
---@param truth any labels, masks or nil
---@param clues Clues
---@param stored? string
---@return RawSamples
local function as_pictures(array, truth, clues, stored)
  local masks, labels = is_array(truth) and truth or nil, nil
  if truth and not masks then labels = as_list(truth) end
  local layout = picture_arrays.layout(
    array,
    options.merge(clues, { masks = masks, labels = labels and #labels })
  )
  return {
    pictures = picture_arrays.images(array, layout, stored),
    masks = masks and picture_arrays.masks(masks, layout),
    labels = labels,
    layout = layout,
  }
end

---Of several arrays that fit a role, those whose names suit it.
---@param file ArrayFile
---@param role "signals"|"labels"
---@param test fun(value: any, name: string): boolean
---@return string
local function pick_by_name(file, role, test)
  local fitting = names_where(file.arrays, test)
  return pick(file, role, fitting[2] and names_where(file.arrays, function(value, name)
    return test(value, name) and names_truth(name) == (role == "labels")
  end) or fitting)
end

---@param file ArrayFile
---@return RawSamples
local function read_pictures(file)
  local arrays, space = file.arrays, file.before.space
  if file.given.targets then
    text.fail "it holds pictures, which take `targets` only in memory: dictum.dataset{images, targets}"
  end
  local signals = pick_by_name(file, "signals", function(value, name)
    return is_array(value) and name ~= file.given.labels
  end)
  if file.before.length then
    local shape = table.concat({ arrays[signals]:shape() }, "x")
    text.fail("it holds pictures (%s), but the model was trained on numbers", shape)
  end
  local labels = file.labelled
      and pick_by_name(file, "labels", function(value, name)
        return name ~= signals and (not space or is_array(value) == (space ~= "names"))
      end)
    or nil
  local raw = as_pictures(
    arrays[signals],
    arrays[labels],
    { said = axis_said(file.given.rows), trained = file.before, usual = file.usual },
    file.stored[signals]
  )
  raw.reading = {
    signals = signals,
    labels = labels,
    samples = raw.layout.samples,
    picture_size = { raw.layout.rows, raw.layout.cols },
  }
  return raw
end

---A matrix with labels comes before pictures, unless the user or the model says otherwise.
---@param file ArrayFile
---@return boolean
local function holds_pictures(file)
  local arrays, before = file.arrays, file.before
  local named = file.given.signals or arrays[before.signals] and before.signals
  if named then return is_array(arrays[named]) end
  if not names_where(arrays, is_array)[1] then return false end
  if before.space and not before.length or is_array(arrays[file.given.labels]) then return true end
  local has_labels = not file.labelled or file.given.labels or names_where(arrays, is_vector)[1]
  return not (
    has_labels
    and names_where(arrays, function(value, name)
      return is_matrix(value) and name ~= file.given.labels
    end)[1]
  )
end

---The fields of data in memory, with an Array of pictures, and one of masks, made into lists.
---@param fields table<string, any>
---@return table<string, any>
function from_arrays.with_lists(fields)
  local key = is_array(fields.signals) and "signals" or "images"
  if fields.mask and (key == "signals" or not fields.signals) then
    text.fail "`mask` is for `signals` that are a Matrix; the labels of pictures are `masks`"
  end
  if not is_array(fields[key]) then return fields end
  local truth = is_array(fields.masks) and fields.masks or fields.labels
  local raw = as_pictures(fields[key], truth, { said = axis_said(fields.rows), usual = "rows" })
  local listed = options.merge(fields, { images = raw.pictures, masks = raw.masks })
  listed.signals, listed.rows, listed.labels = nil, nil, raw.labels
  return listed
end

---@param path string
---@param given table<string, any>
---@param rule? Coding
---@param labelled boolean
---@return RawSamples
function from_arrays.read(path, given, rule, labelled)
  local arrays, problems, stored = files.read(path)
  local before = rule or {} --[[@as table]]
  if type(arrays) ~= "table" then
    if labelled then
      text.fail("%s: it holds one array, and no labels; save both in an .npz", path)
    end
    arrays, stored = { only = arrays }, { only = stored }
    before = options.merge(before, { signals = "only" })
  end
  ---@type ArrayFile
  local file = {
    arrays = arrays,
    problems = problems or {},
    stored = stored,
    given = given,
    before = before,
    labelled = labelled,
    usual = paths.extension(path) == "mat" and "columns" or "rows",
  }
  return text.within(path, holds_pictures(file) and read_pictures or read_numbers, file)
end

return from_arrays
