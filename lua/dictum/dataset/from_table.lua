-- Samples from a CSV with one in each row.
local csv_layout = require "dictum.io.csv_layout"
local native = require "dictum.native"
local options = require "dictum.base.options"
local progress = require "dictum.base.progress"
local text = require "dictum.base.text"

local from_table = {}

local LABEL_HEADINGS = csv_layout.LABEL_HEADINGS
local NAME_HEADINGS = { "name", "id", "file", "filename", "sample", "index" }

---For each layout, the first column with each heading, as it is and folded.
---@type table<Layout, {exact: table<string, integer>, folded: table<string, integer>}>
local indexed = setmetatable({}, { __mode = "k" })

---@param layout Layout
---@param heading string
---@return integer?
local function column_headed(layout, heading)
  if not indexed[layout] then
    local exact, folded = {}, {}
    for column = layout.header and #layout.numeric or 0, 1, -1 do
      exact[layout.header[column]], folded[text.fold(layout.header[column])] = column, column
    end
    indexed[layout] = { exact = exact, folded = folded }
  end
  -- A model may remember a heading in another encoding, of which only the ASCII can be compared.
  for column = 1, not utf8.len(heading) and layout.header and #layout.numeric or 0 do
    local own = layout.header[column]:gsub("[\128-\255]+", "?")
    if own == heading:gsub("[\128-\255]+", "?") then return column end
  end
  return indexed[layout].exact[heading] or indexed[layout].folded[text.fold(heading)]
end

---A column by its heading, or by its number; -1 is the last.
---@param layout Layout
---@param wanted string|integer
---@return integer?
local function column_of(layout, wanted)
  local number, width = math.tointeger(tonumber(wanted)), #layout.numeric
  return type(wanted) == "string" and column_headed(layout, wanted)
    or number and number ~= 0 and math.abs(number) <= width and (number > 0 and number or width + 1 + number)
    or nil
end

---@param layout Layout
---@param wanted string|integer
---@return integer
local function required_column(layout, wanted)
  local column = column_of(layout, wanted)
  if not column and not layout.header then
    text.fail(
      "it has no header, so give the column as a number from 1 to %d, not %s",
      #layout.numeric,
      text.describe(wanted)
    )
  end
  if not column then
    text.unknown("column", wanted, table.move(layout.header, 1, #layout.numeric, 1, {}))
  end
  return column --[[@as integer]]
end

---@param layout Layout
---@param headings string[]
---@param roles string[]
---@return integer?
local function first_headed(layout, headings, roles)
  for _, heading in ipairs(headings) do
    local column = column_headed(layout, heading)
    if column and roles[column] == "n" and not layout.empty[column] then return column end
  end
  return nil
end

---Classes are several, and recur. A remark is the same in every row, and a name differs in each.
---@param words? string[]
---@return boolean
local function may_be_classes(words)
  local seen, distinct = {}, 0
  for _, word in ipairs(words or {}) do
    distinct, seen[word] = distinct + (seen[word] and 0 or 1), true
  end
  return not words or distinct > 1 and distinct < #words
end

---@param layout Layout
---@param roles string[]
---@return integer[]
local function text_columns(layout, roles)
  local found = {}
  for column, numeric in ipairs(layout.numeric) do
    if not numeric and not layout.empty[column] and roles[column] == "n" then
      found[#found + 1] = column
    end
  end
  return found
end

---The only column of text, or the only one that may hold classes, which is then announced.
---@param layout Layout
---@param roles string[]
---@return integer?
local function only_text_column(layout, roles)
  local found, fitting = text_columns(layout, roles), {}
  if not found[2] then return found[1] end
  for _, column in ipairs(found) do
    if may_be_classes(layout.words[column]) then fitting[#fitting + 1] = column end
  end
  if #fitting ~= 1 then return nil end
  local name = csv_layout.column_name(layout, fitting[1])
  progress.note("note: the classes are taken from column %s; --label COLUMN names another", name)
  return fitting[1]
end

---@param layout Layout
---@param roles string[]
local function ask_for_label(layout, roles)
  local cause = text_columns(layout, roles)[1] and "several hold text" or "none holds text"
  for column, empty in ipairs(layout.empty) do
    if empty then cause = ("column %s is empty"):format(csv_layout.column_name(layout, column)) end
  end
  text.fail(
    "which column has the classes (%s)? Say --label COLUMN, by its name or number; or for regression --targets",
    cause
  )
end

---The columns of the numbers to predict. A table to predict on need not have them.
---@param layout Layout
---@param given table<string, any>
---@param rule? Coding
---@param labelled boolean
---@return integer[]
local function target_columns(layout, given, rule, labelled)
  local wanted, columns = given.targets or assert(rule).targets or {}, {}
  local is_whole = rule and not layout.header and #layout.numeric == rule.width
  for _, name in
    ipairs(
      not given.targets and is_whole and assert(rule).target_columns
        or type(wanted) == "table" and wanted
        or { wanted }
    )
  do
    columns[#columns + 1] = (labelled or given.targets) and required_column(layout, name)
      or (layout.header or is_whole) and column_of(layout, name)
      or nil
  end
  if labelled and not columns[1] then
    text.fail "which column has the targets? Say --targets COLUMN"
  end
  return columns
end

---@param path string
---@param layout Layout
---@param columns integer[]
---@return Matrix targets
---@return table reading
local function read_targets(path, layout, columns)
  local roles, names, headings = {}, {}, {}
  for column in ipairs(layout.numeric) do
    roles[column] = "-"
  end
  for index, column in ipairs(columns) do
    if roles[column] == "m" then
      text.fail("%s: column %s is a target twice", path, csv_layout.column_name(layout, column))
    end
    roles[column], headings[index] = "m", layout.header and layout.header[column] or column
    names[index] = layout.header and layout.header[column] or "column " .. column
  end
  local targets =
    csv_layout.read(path, layout, roles).numbers:rows(native.argsort(columns):argsort())
  return targets, { targets = headings, target_names = names, target_columns = columns }
end

---@param layout Layout
---@param given table<string, any>
---@param rule? Coding the training table's
---@param labelled boolean
---@return {roles: string[], label: integer?, name: integer?, order: integer[]?, targets: integer[]?}
local function assign(layout, given, rule, labelled)
  local roles, plan = {}, {}
  for column in ipairs(layout.numeric) do
    roles[column] = "n"
  end
  for _, ignored in ipairs(type(given.ignore) == "table" and given.ignore or { given.ignore }) do
    roles[required_column(layout, ignored)] = "-"
  end
  plan.roles, plan.name =
    roles, csv_layout.has_row_names(layout) and 1 or first_headed(layout, NAME_HEADINGS, roles)
  if plan.name then roles[plan.name] = "t" end
  local regresses = given.targets or rule and rule.target_names
  plan.targets = regresses and target_columns(layout, given, rule, labelled)
  for _, column in ipairs(plan.targets or {}) do
    roles[column], plan.name = "-", plan.name ~= column and plan.name or nil
  end
  labelled = labelled and not regresses
  local remembered = rule
    and rule.label
    and (labelled or layout.header or #roles == rule.width)
    and (
      column_of(layout, rule.label)
      or not layout.header and #roles == rule.width and rule.label_column
    )
  plan.label = given.label and required_column(layout, given.label)
    or remembered
    or not regresses and first_headed(layout, LABEL_HEADINGS, roles)
    or labelled and only_text_column(layout, roles)
    or nil
  if not plan.label and labelled and plan.name and not layout.numeric[plan.name] then
    plan.label = plan.name
  end
  if plan.label == plan.name then plan.name = nil end
  if labelled and not plan.label then ask_for_label(layout, roles) end
  if plan.label then roles[plan.label] = "t" end
  if not (rule and rule.columns and layout.header) then return plan end

  local places, rank = {}, {}
  for index, heading in ipairs(rule.columns) do
    places[index] = column_headed(layout, heading)
      or text.fail("the model needs the column %s", text.describe(heading))
    rank[places[index]] = 0
  end
  local count = 0
  for column, role in ipairs(roles) do
    roles[column] = rank[column] and "n" or role == "n" and "-" or role
    if rank[column] then
      count, rank[column] = count + 1, count + 1
    end
  end
  plan.order = {}
  for index, column in ipairs(places) do
    plan.order[index] = rank[column]
  end
  return plan
end

---The headings of the features, if they tell them apart.
---@param layout Layout
---@param roles string[]
---@return string[]?
local function headings_of(layout, roles)
  local headings, seen = {}, {}
  for column, role in ipairs(roles) do
    local heading = layout.header and layout.header[column]
    if not heading or role == "n" and seen[heading] then return nil end
    if role == "n" then
      headings[#headings + 1], seen[heading] = heading, true
    end
  end
  return headings
end

---@param given table<string, any>
---@param rule? Coding
---@return Expected
local function expected_of(given, rule)
  local headings = table.move(NAME_HEADINGS, 1, #NAME_HEADINGS, 1, {})
  table.move(LABEL_HEADINGS, 1, #LABEL_HEADINGS, #headings + 1, headings)
  local asked, targets = {}, given.targets or rule and rule.targets
  for _, label in pairs {
    given.label,
    rule and rule.label,
    type(targets) == "table" and targets[1] or targets,
  } do
    if type(label) == "string" then asked[#asked + 1] = label end
  end
  return { headings = headings, asked = asked, columns = rule and rule.columns }
end

---Finds the labels that show the table to have been misread.
---@param path string
---@param layout Layout
---@param column integer
---@param found table
local function check_labels(path, layout, column, found)
  local labels, counts, distinct = found[column], {}, 0
  for row, label in ipairs(labels) do
    if label:find "\n." and label:find(layout.separator, 1, true) then
      local message = "warning: %s: line %d has a label of several lines; is a quote left open?"
      progress.note(message, path, found.lines:get(row))
    end
    distinct, counts[label] = distinct + (counts[label] and 0 or 1), (counts[label] or 0) + 1
  end
  if counts[""] == #labels then
    local name = csv_layout.column_name(layout, column)
    text.fail("%s: column %s, which is to hold the classes, is empty", path, name)
  end
  local first = labels[1]
  if not layout.header and counts[first] == 1 and first:find "%a" and 2 * distinct <= #labels then
    local message = "note: %s: only line %d has the class %s; if it is the header, say --label %s"
    progress.note(message, path, layout.first_line, text.describe(first), text.describe(first))
  end
end

---@param path string
---@param given table<string, any>
---@param rule? Coding
---@param labelled boolean
---@return RawSamples
function from_table.read(path, given, rule, labelled)
  local layout = csv_layout.find(path, expected_of(given, rule))
  local plan = text.within(path, assign, layout, given, rule, labelled)
  -- An empty column that makes up a model's features is one of gaps.
  local fits = rule
    and select(2, table.concat(plan.roles):gsub("n", "")) == rule.length
    and not text_columns(layout, plan.roles)[1]
  if not (plan.order or fits) then csv_layout.leave_out_others(path, layout, plan.roles) end
  local advice = not plan.order and "; --ignore COLUMN leaves a column out" or nil
  local roles = {}
  for column, role in ipairs(plan.roles) do
    roles[column] = role == "n" and "m" or role
  end
  local found = csv_layout.read(path, layout, roles, advice)
  local targets, of_targets
  if labelled and plan.targets then
    targets, of_targets = read_targets(path, layout, plan.targets)
  elseif labelled then
    check_labels(path, layout, plan.label --[[@as integer]], found)
  end
  local numbers, columns = found.numbers, headings_of(layout, plan.roles)
  local function first_of(mask)
    local place, length = mask:argmax() - 1, mask:shape(1)
    return found.lines:get(place // length + 1),
      columns and text.describe(columns[place % length + 1]) or place % length + 1
  end
  if not numbers:isfinite():all() then
    local infinite, gaps = numbers:abs():eq(math.huge), numbers:ne(numbers)
    if infinite:any() then
      text.fail("%s: line %d has infinity for the feature %s", path, first_of(infinite))
    end
    progress.note(
      "note: %s has %s, from line %d, for the feature %s",
      path,
      text.count(gaps:nnz(), "gap"),
      first_of(gaps)
    )
  end
  return {
    matrix = plan.order and found.numbers:rows(plan.order) or native.matrix(found.numbers),
    labels = found[plan.label],
    names = found[plan.name],
    targets = targets,
    reading = options.merge(of_targets, {
      columns = columns,
      width = #plan.roles,
      label_column = plan.label,
      label = plan.label and (layout.header and layout.header[plan.label] or plan.label),
    }),
  }
end

return from_table
