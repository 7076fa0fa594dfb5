-- Reads tables as people save them: it finds the separator, the header, and the columns of numbers.
local csv_header = require "dictum.io.csv_header"
local native = require "dictum.native"
local progress = require "dictum.base.progress"
local text = require "dictum.base.text"

---@class Layout
---@field content string
---@field separator string
---@field numeric boolean[] for each column: most of its values are numbers
---@field empty boolean[] it has no values in the first lines
---@field words table<integer, string[]> the values in those, for a column without any number
---@field header? string[]
---@field first_line integer of the data

local csv_layout = { LABEL_HEADINGS = { "label", "class", "target", "category", "y" } }

local SEPARATORS = { ",", ";", "\t", "|", " " }
-- The layout is found from the first lines, and from fewer if they are long.
local SAMPLED_LINES, SAMPLED_BYTES, FEWEST_LINES = 200, 1 << 20, 30
local width_of = csv_header.width_of

---A file's text without a byte-order mark, and with one kind of line end.
---@param path string
---@return string
function csv_layout.read_text(path)
  local content = native.read_text(path)
  local fault = select(2, utf8.len(content)) or content:find("\0", 1, true)
  if fault then
    local message = "%s: line %d %s; save the file as UTF-8 (in Excel, CSV UTF-8)"
    local cause = content:byte(fault) == 0 and "has a NUL character, as UTF-16 does"
      or "is not UTF-8, but perhaps Windows-1252 or UTF-16"
    text.fail(message, path, select(2, content:sub(1, fault):gsub("\n", "")) + 1, cause)
  end
  return (content:gsub("^\u{FEFF}", ""):gsub("\r\n?", "\n"))
end

---@param rows Row[]
---@param measure fun(row: Row): integer
---@return integer
local function commonest(rows, measure)
  local counts, best = { [0] = 0 }, 0
  for _, row in ipairs(rows) do
    local own = measure(row)
    counts[own] = (counts[own] or 0) + 1
    if counts[own] >= counts[best] then best = own end
  end
  return best
end

---@param rows Row[]
---@param column integer
---@return integer numbers
---@return string[] words the other cells, but for gaps
---@return integer missing the cells that stand for a missing value
local function values_in(rows, column)
  local numbers, words, missing = 0, {}, 0
  for _, row in ipairs(rows) do
    local cell = row[column] or ""
    if cell ~= "" and native.field_number(cell) then
      numbers = numbers + 1
    elseif native.is_missing_word(cell) then
      missing = missing + 1
    elseif cell ~= "" then
      words[#words + 1] = cell
    end
  end
  return numbers, words, missing
end

---The rows that are not empty, under one separator, and how well they make columns of numbers.
---@param head string
---@param separator string
---@return {rows: Row[], numeric: boolean[], score: number, separator: string}
local function try(head, separator)
  local rows, full, width = {}, {}, 0
  for _, row in ipairs(native.split_csv(head, separator)) do
    if width_of(row) > 0 then rows[#rows + 1] = row end
  end
  local fields, filled = commonest(rows, rawlen), commonest(rows, width_of)
  for _, row in ipairs(rows) do
    width = math.max(width, filled, #row == fields and width_of(row) or 0)
    if width_of(row) >= filled then full[#full + 1] = row end
  end
  local numeric, total = {}, 0
  for column = 1, width do
    local numbers, words = values_in(full, column)
    numeric[column], total = numbers > 0 and numbers >= #words, total + numbers
  end
  -- In "20,5 980,25" the space parts two numbers, and marks no thousands.
  for _, row in ipairs(separator == "," and full or {}) do
    for _, cell in ipairs(row) do
      if cell:find "%d %d" and native.field_number(cell) then total = total - 1 end
    end
  end
  -- In "1,5;2,5" both separators split off numbers, but only one leaves nothing else.
  local score = total * total / math.max(1, width)
  return { rows = rows, numeric = numeric, score = score, separator = separator }
end

---@param row Row
---@param width integer
---@return string[]?
local function headings_in(row, width)
  local header = {}
  for column, cell in ipairs(row) do
    header[column] = text.clean_name(cell)
  end
  if header[1] == "#" and #header > width then table.remove(header, 1) end
  -- R leaves the column of row names without a heading.
  if #header == width - 1 and #header > 1 then table.insert(header, 1, "") end
  return #header >= width and header or nil
end

---@param path string
---@param expected? Expected
---@return Layout
function csv_layout.find(path, expected)
  -- Neither Excel's hint nor Markdown's fence is a row.
  local content =
    csv_layout.read_text(path):gsub("^sep=.\n", "\n"):gsub("^```%a*(\n.*)```%s*$", "%1")
  local stop = 0
  for line = 1, SAMPLED_LINES do
    if stop > SAMPLED_BYTES and line > FEWEST_LINES then break end
    stop = content:find("[^\n]\n", stop + 1) or #content
  end
  local best
  for _, separator in ipairs(SEPARATORS) do
    local tried = try(content:sub(1, stop), separator)
    if not best or tried.score > best.score or tried.score == best.score and separator == ";" then
      best = tried
    end
  end
  local above, first = csv_header.find(path, best.rows, best.numeric, expected or {})
  local data, width = table.move(best.rows, first, #best.rows, 1, {}), #best.numeric
  local header = above and headings_in(above, width)
  local layout = { content = content, separator = best.separator, first_line = data[1].line }
  layout.header, layout.numeric, layout.empty, layout.words = header, {}, {}, {}
  -- A heading may have spaces in it, but otherwise each has a column.
  for column = 1, math.max(width, header and best.separator ~= " " and width_of(header) or 0) do
    local numbers, words, missing = values_in(data, column)
    layout.numeric[column] = numbers > 0 and numbers >= #words
    layout.words[column] = numbers == 0 and words[1] and words or nil
    layout.empty[column] = numbers + #words + missing == 0
  end
  return layout
end

---@param layout Layout
---@param column integer
---@return string
function csv_layout.column_name(layout, column)
  local heading = layout.header and layout.header[column] or ""
  return heading ~= "" and text.describe(heading) or tostring(column)
end

---Gives a column that has no numbers a role that leaves it out, and says so.
---@param path string
---@param layout Layout
---@param roles string[]
function csv_layout.leave_out_others(path, layout, roles)
  for column, role in ipairs(roles) do
    local words, name = layout.words[column], csv_layout.column_name(layout, column)
    if role == "n" and words then
      roles[column] = "-"
      local message = "warning: %s: left out column %s: it holds text, such as %s"
      progress.note(message, path, name, text.describe(words[1]))
    elseif role == "n" and layout.empty[column] then
      roles[column] = "e"
      if name ~= tostring(column) then
        progress.note("warning: %s: left out column %s: it is empty", path, name)
      end
    end
  end
end

---@alias Cell {line: integer, column: integer, text: string}

---@param path string
---@param layout Layout
---@param cell Cell
---@param cause string
local function refuse(path, layout, cell, cause)
  local name = csv_layout.column_name(layout, cell.column)
  local what = cell.text == "" and "is empty" or ("holds %s, "):format(text.describe(cell.text))
  text.fail("%s: line %d, column %s, %s%s", path, cell.line, name, what, cause)
end

---A file has one decimal mark. The other may mark thousands, but only a number such as 1,200.5
---shows that it does; then this gives the decimal one, if some cell was read by the other.
---@param path string
---@param layout Layout
---@param first table<string, Cell> of each spelling
---@return string?
local function decimal_mark(path, layout, first)
  local point = first.decimal_point or first.grouping_comma
  local comma = first.decimal_comma or first.grouping_point
  if point and comma then
    local cause = "but line %d holds %s; save the file with one decimal mark"
    if point.line > comma.line then
      point, comma = comma, point
    end
    refuse(path, layout, comma, cause:format(point.line, text.describe(point.text)))
  end
  if first.grouping_comma then return first.doubtful_comma and "." end
  if first.grouping_point then return first.doubtful_point and "," end
  local cause = "whose %s may mark thousands; save the file without grouping"
  if comma and first.doubtful_point then
    refuse(path, layout, first.doubtful_point, cause:format "point")
  end
  local doubt = point or first.doubtful_point or first.unmarked or layout.separator == ","
  if first.doubtful_comma and doubt and not comma then
    refuse(path, layout, first.doubtful_comma, cause:format "comma")
  end
  return nil
end

---@param cell string
---@return string
local function why_no_number(cell)
  if cell == "" then return "" end
  if native.is_missing_word(cell) then return "a missing value; fill it in, or remove the row" end
  local negative = cell:find "^%([%d.,]+%)$" or cell:find "^[%d.,]+%-$"
  return "which is not a number"
    .. (
      negative and "; write the minus sign first"
      or native.field_number(text.fold(cell)) and "; write it in plain digits"
      or ""
    )
end

---The `numbers` (columns x rows of the file), their `lines`, and a list for each column of text.
---@param path string
---@param layout Layout
---@param roles string[] a letter for each column, as `dt_read_table` takes them
---@param advice? string for a column of text where numbers are wanted
---@return table
function csv_layout.read(path, layout, roles, advice)
  local function read(decimal)
    local letters = table.concat(roles)
    return native.read_table(layout.content, layout.separator, layout.first_line, letters, decimal)
  end
  local found = read()
  local misfit = found.misfit
  if misfit and misfit.column == 0 then
    local columns = text.count(#roles, "column")
    text.fail("%s: line %d does not have the %s of the others", path, misfit.line, columns)
  elseif misfit then
    local cause = roles[misfit.column] == "e" and "but is empty in the lines above"
      or why_no_number(misfit.text)
    refuse(path, layout, misfit, cause .. (not layout.numeric[misfit.column] and advice or ""))
  end
  local decimal = decimal_mark(path, layout, found)
  return decimal and read(decimal) or found
end

---Whether the first column only numbers or names the rows.
---@param layout Layout
---@return boolean
function csv_layout.has_row_names(layout)
  return layout.header ~= nil
    and #layout.numeric > 1
    and (layout.header[1] == "" or layout.header[1] == "Unnamed: 0")
end

---The numbers of a file, in the shape that they have.
---@param path string
---@return Matrix
function csv_layout.read_matrix(path)
  local layout, roles = csv_layout.find(path, { headings = csv_layout.LABEL_HEADINGS }), {}
  for column in ipairs(layout.numeric) do
    roles[column] = column == 1 and csv_layout.has_row_names(layout) and "-" or "n"
  end
  csv_layout.leave_out_others(path, layout, roles)
  local advice = "; dictum.dataset reads tables with labels"
  return csv_layout.read(path, layout, roles, advice).numbers:t()
end

return csv_layout
