-- Tells the first rows of a table apart: titles, the header, units, and the first of the data.
local native = require "dictum.native"
local progress = require "dictum.base.progress"
local text = require "dictum.base.text"

---What the caller knows of a table, which settles whether a row with numbers is its header.
---@class Expected
---@field headings? string[] any of these shows a header
---@field asked? string[] so does any of these, beyond doubt, since the user named them
---@field columns? string[] so do all of these together

local csv_header = {}

local MOST_HEADER_ROWS = 3

---The fields up to the last that is not empty.
---@param row string[]
---@return integer
function csv_header.width_of(row)
  local width = #row
  while row[width] == "" do
    width = width - 1
  end
  return width
end

---What a row has in the columns of numbers. `words` have no digit, and `mixed` cells do.
---@param row Row
---@param numeric boolean[]
---@return {columns: integer, numbers: number[], missing: integer, words: integer, mixed: integer}
local function survey(row, numeric)
  local found = { columns = 0, numbers = {}, missing = 0, words = 0, mixed = 0 }
  for column, is_numeric in ipairs(numeric) do
    local cell = is_numeric and row[column] or ""
    local number = native.field_number(cell)
    local kind = native.is_missing_word(cell) and "missing"
      or not number and text.fold(cell):find "%d" and "mixed"
      or cell:find "[^-.]" and "words"
    found.columns, found.numbers[#found.numbers + 1] =
      found.columns + (is_numeric and 1 or 0), number
    if kind and not number then found[kind] = found[kind] + 1 end
  end
  return found
end

---Whether they only rise or only fall, as wavelengths and times do.
---@param numbers number[]
---@return boolean
local function is_axis(numbers)
  for k = 2, #numbers do
    local same_way = (numbers[k] - numbers[k - 1]) * (numbers[2] - numbers[1]) > 0
    if not same_way then return false end
  end
  return true
end

---@param numbers number[]
---@return boolean
local function counts_from_zero(numbers)
  for index, number in ipairs(numbers) do
    if number ~= index - 1 then return false end
  end
  return numbers[1] ~= nil
end

---@param rows Row[]
---@param index integer
---@param column integer
---@return boolean recurs the cell is in a later row too
---@return boolean repetitive most of the later cells are
local function recurrence(rows, index, column)
  local seen, distinct = {}, 0
  for below = index + 1, #rows do
    local cell = rows[below][column] or ""
    distinct, seen[cell] = distinct + (seen[cell] and 0 or 1), true
  end
  return seen[rows[index][column]] or false, 2 * distinct <= #rows - index
end

---@param rows Row[]
---@param index integer
---@param expected Expected
---@return "asked"|"expected"|false
local function has_expected(rows, index, expected)
  local column_of, all = {}, expected.columns ~= nil and #expected.columns > 1
  for column, cell in ipairs(rows[index]) do
    column_of[text.fold(cell)] = column
  end
  local function has_any(headings)
    for _, heading in ipairs(headings or {}) do
      local column = not tonumber(heading) and column_of[text.fold(heading)]
      if column and not recurrence(rows, index, column) then return true end
    end
    return false
  end
  for _, heading in ipairs(expected.columns or {}) do
    all = all and column_of[text.fold(heading)] ~= nil
  end
  if all or has_any(expected.asked) or rows[index][1] == "Unnamed: 0" then return "asked" end
  return has_any(expected.headings) and "expected"
end

---Whether most numbers of a row lie outside the range of those below them.
---@param rows Row[]
---@param index integer
---@param numeric boolean[]
---@return boolean
local function is_outlying(rows, index, numeric)
  local lead = 0
  for column, is_numeric in ipairs(numeric) do
    local own, lower, higher = is_numeric and native.field_number(rows[index][column] or ""), 0, 0
    for below = index + 1, own and #rows or 0 do
      local number = native.field_number(rows[below][column] or "") or own
      lower, higher = lower + (number < own and 1 or 0), higher + (number > own and 1 or 0)
    end
    if own then lead = lead + ((lower == 0) ~= (higher == 0) and 1 or -1) end
  end
  return lead > 0
end

---Whether the numbers of a row name its columns: they are the 0, 1, 2... of pandas, or an axis
---beside a word that no row of data would have.
---@param rows Row[]
---@param index integer
---@param numeric boolean[]
---@return boolean
local function numbers_are_names(rows, index, numeric)
  local row, found = rows[index], survey(rows[index], numeric)
  local count = #found.numbers
  if count == 0 or found.missing > 0 or not is_axis(found.numbers) then return false end
  if counts_from_zero(found.numbers) and count < #numeric and (count >= 3 or row[1] == "") then
    return true
  end
  if row[1] == "" and rows[index + 2] then
    local first, second = tonumber(rows[index + 1][1]), tonumber(rows[index + 2][1])
    return not numeric[1] or (first == 0 or first == 1) and second == first + 1
  end
  if count < 3 then return false end
  local unlike_data = found.words > 0
  for column, is_numeric in ipairs(numeric) do
    if not is_numeric and (row[column] or "") ~= "" then
      local recurs, repetitive = recurrence(rows, index, column)
      if recurs then return false end
      unlike_data = unlike_data or repetitive and is_outlying(rows, index, numeric)
    end
  end
  return unlike_data
end

---Whether a row with few numbers is data with gaps, which must not pass for a header.
---@param rows Row[]
---@param index integer
---@param numeric boolean[]
---@return boolean
local function has_gaps(rows, index, numeric)
  local row, found = rows[index], survey(rows[index], numeric)
  if #row < #numeric or found.words > 0 or found.mixed > math.min(1, #found.numbers) then
    return false
  end
  for column, is_numeric in ipairs(numeric) do
    if not is_numeric and row[column] ~= "" and recurrence(rows, index, column) then return true end
  end
  return #found.numbers + found.missing > 0
end

---@param row? Row
---@param width integer
---@return boolean
local function spans(row, width)
  local own = row and csv_header.width_of(row) or 0
  return own >= width - 1 and own > (width > 2 and 1 or 0)
end

---Units and the names of groups repeat or leave gaps, so the header has the most different names.
---@param row Row
---@param width integer
---@param with_numbers? boolean
---@return integer
local function count_names(row, width, with_numbers)
  local seen, count = {}, 0
  for _, cell in ipairs(row) do
    local is_name = cell:find "[^-]" and not cell:find "^[[(].*[])]$" and not seen[cell]
    seen[cell] = true
    if is_name and (with_numbers or not tonumber(cell)) then count = count + 1 end
  end
  return math.min(count, width)
end

---@param rows Row[]
---@param first integer the first of the data
---@param width integer
---@param naming table<integer, any> the rows whose numbers are names
---@return integer?
local function best_above(rows, first, width, naming)
  local best, most = nil, -1
  for index = first - 1, math.max(1, first - MOST_HEADER_ROWS), -1 do
    local row = rows[index]
    local count = spans(row, width) and count_names(row, width, naming[index])
    -- On a tie, the upper row has the names and the lower one their units, unless it may be a
    -- comment or a detail of the export.
    local upper = count == most and width > 2 and row.line + 1 == rows[best].line
    if count and (count > most or upper and #row == #rows[best] and not row[1]:find "^#") then
      best, most = index, count
    end
  end
  return best
end

---The header, if there is one, and the place in `rows` of the first row of data.
---@param path string
---@param rows Row[] the first ones that are not empty
---@param numeric boolean[]
---@param expected Expected
---@return Row?
---@return integer
function csv_header.find(path, rows, numeric, expected)
  local naming, width, first = {}, #numeric, 0
  for index, row in ipairs(rows) do
    local found, above = survey(row, numeric), rows[index - 1]
    local headed = above
      and (naming[index - 1] or #above == #row and count_names(above, width) == width)
    if not headed and spans(row, width) then
      naming[index] = has_expected(rows, index, expected)
        or not spans(above, width) and numbers_are_names(rows, index, numeric) and "guessed"
    end
    if 2 * #found.numbers > found.columns and not naming[index] then
      first = index
      break
    end
  end
  if first == 0 then text.fail("%s: there are no rows of numbers in it", path) end
  while first > 1 and not naming[first - 1] and has_gaps(rows, first - 1, numeric) do
    first = first - 1
  end
  local place = best_above(rows, first, width, naming)
  local numbers = place and survey(rows[place], numeric).numbers or {}
  local evident = counts_from_zero(numbers)
    or naming[place] == "asked"
    or naming[place] == "expected" and is_axis(numbers)
  if numbers[1] and not evident then
    local message = "note: %s: line %d is taken as the header; if it is data, put a header above it"
    progress.note(message, path, rows[place].line)
  end
  for index = place and place + 1 or math.max(1, first - 1), first - 1 do
    if place or native.field_number(rows[index][1]) then
      progress.note(
        "note: %s: left out line %d, which is not a row of data",
        path,
        rows[index].line
      )
    end
  end
  return rows[place], first
end

return csv_header
