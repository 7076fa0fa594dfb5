-- The result of `dictum.compare`, as text, CSV, LaTeX or a file.
local archive = require "dictum.io.archive"
local csv = require "dictum.io.csv"
local formats = require "dictum.model.formats"
local json = require "dictum.io.json"
local native = require "dictum.native"
local options = require "dictum.base.options"
local paths = require "dictum.base.paths"
local progress = require "dictum.base.progress"
local significance = require "dictum.model.significance"
local text = require "dictum.base.text"

---@class Entry: Contender
---@field runs table[][] by split and seed
---@field sweep? string the one that it is a point of
---@field tried? boolean on inner folds too
---@field among? Entry[] the points from which it chooses
---@field chosen? table[] the settings that it took in each split
---@field key? string

---@class Comparison
---@field [string|integer] any
---@operator len: integer
local Comparison = {}

local comparison = {}

-- Those without a `scale` are shown as percentages.
local COLUMNS = {
  { "accuracy", "accuracy" },
  { "mean_class_accuracy", "per class" },
  { "mean_iou", "mean IoU" },
  { "eer", "EER" },
  { "box_hit_rate", "box hits" },
  { "rmse", "RMSE", scale = 1, spread = true, falls = true },
  { "mae", "MAE", scale = 1, spread = true, falls = true },
  { "r2", "R2", scale = 1, spread = true },
  { "majority_baseline", "baseline" },
  { "train_seconds", "training (s)", scale = 1, falls = true },
  { "seconds_per_sample", "a sample (ms)", scale = 1000, falls = true },
}
local NOTES = { { "p_value", "p" }, { "chosen", "chosen" }, { "stopped", "diverged" } }

comparison.scores = {}
for _, column in ipairs(COLUMNS) do
  comparison.scores[column[1]] = column
end

---@type Declarations
comparison.latex_options = {
  columns = { type = "table", help = 'their keys, as in {"accuracy", "p_value"}; by default all' },
  grid = {
    default = true,
    type = "boolean",
    help = "have a row for each point of a sweep, beside the one that chooses",
  },
}
comparison.csv_options, comparison.save_options = comparison.latex_options, comparison.latex_options

---The rows, in order.
---@param result Comparison
---@param grid? boolean with the points of sweeps that have chosen
---@return table[]
function comparison.rows(result, grid)
  if native.type(result) ~= "Comparison" then
    text.fail "call it with a colon, as in result:latex()"
  end
  local all, rows = getmetatable(result).rows, {}
  for _, row in ipairs(all) do
    rows[#rows + 1] = (grid or not row.candidate) and row or nil
  end
  return rows
end

---The score that chose and was tested.
---@param result Comparison
---@return string
function comparison.by(result)
  return getmetatable(result).by
end

---The commonest choice, and how common it was.
---@param chosen table[]
---@return string
local function usual_choice(chosen)
  local counts, best = {}, nil
  for _, settings in ipairs(chosen) do
    local words = {}
    for index, key in ipairs(text.sorted_keys(settings)) do
      words[index] = key .. "=" .. tostring(settings[key])
    end
    local spelt = table.concat(words, ",")
    counts[spelt] = (counts[spelt] or 0) + 1
    if not best or counts[spelt] > counts[best] then best = spelt end
  end
  return best .. (chosen[2] and (" (%d of %d)"):format(counts[best], #chosen) or "")
end

---@param result Comparison
---@param given? table
---@param cell fun(row: table, column: table): ... any
---@param heading fun(column: table): ... string
---@return any[][]
local function table_of(result, given, cell, heading)
  local settings = options.check(comparison.latex_options, given)
  local rows, lines, present, keys =
    comparison.rows(result, settings.grid), { { "recipe" } }, {}, {}
  for _, column in ipairs(table.move(NOTES, 1, #NOTES, #COLUMNS + 1, { table.unpack(COLUMNS) })) do
    for index, row in ipairs(rows) do
      lines[index + 1], present[column[1]] =
        { row.name }, present[column[1]] or row[column[1]] and column
    end
    keys[#keys + 1] = present[column[1]] and column[1]
  end
  for _, key in ipairs(settings.columns or keys) do
    if not present[key] then text.unknown("column", key, keys) end
    local column = present[key]
    for index = 0, #rows do
      local cells = index == 0 and { heading(column) } or { cell(rows[index], column) }
      table.move(cells, 1, #cells, #lines[index + 1] + 1, lines[index + 1])
    end
  end
  return lines
end

---Scores have their standard deviation if there were several runs.
---@param result Comparison
---@param given? table
---@return string[][]
local function readable(result, given)
  return table_of(result, given, function(row, column)
    local key = column[1]
    if not row[key] then return "" end
    if key == "stopped" then return ("%d of %d"):format(row.stopped, row.runs) end
    if key == "chosen" then return usual_choice(row.chosen) end
    if key == "p_value" then return row[key] < 0.001 and "<0.001" or ("%.3f"):format(row[key]) end
    local form, scale = column.scale and "%.3g" or "%.1f", column.scale or 100
    local varies = row.runs > 1 and (column.spread or not column.scale)
    return form:format(scale * row[key])
      .. (varies and " ± " .. form:format(scale * row.spread[key]) or "")
  end, function(column)
    return column[2]
  end)
end

---The table as CSV, with fractions and a column for each spread.
---@param given? table
---@return string
function Comparison:csv(given)
  return csv.encode(text.within("csv", table_of, self, given, function(row, column)
    local key = column[1]
    if comparison.scores[key] then return row[key] or "", row.spread[key] or "" end
    return key == "chosen" and row.chosen and usual_choice(row.chosen) or row[key] or ""
  end, function(column)
    if comparison.scores[column[1]] then return column[1], column[1] .. "_spread" end
    return column[1]
  end))
end

local LATEX_WORDS = {
  ["\\"] = "textbackslash",
  ["~"] = "textasciitilde",
  ["^"] = "textasciicircum",
  ["<"] = "textless",
  [">"] = "textgreater",
  ["|"] = "textbar",
}

---The table as a LaTeX `tabular`, which needs no package.
---@param given? table
---@return string
function Comparison:latex(given)
  local rows, lines = text.within("latex", readable, self, given), {}
  for index, row in ipairs(rows) do
    for place, cell in ipairs(row) do
      row[place] = text
        .printable(cell)
        :gsub("[\\~^<>|#$%%&_{}]", function(sign)
          return "\\" .. (LATEX_WORDS[sign] and LATEX_WORDS[sign] .. "{}" or sign)
        end)
        :gsub("±", "$\\pm$")
    end
    lines[index] = ("{}" .. table.concat(row, " & ")):gsub("^{}(%w)", "%1")
      .. " \\\\"
      .. (index == 1 and "\n\\hline" or "")
  end
  return ("\\begin{tabular}{l%s}\n%s\n\\end{tabular}\n"):format(
    ("r"):rep(#rows[1] - 1),
    table.concat(lines, "\n")
  )
end

---Writes the table to a .csv or .tex, or the whole result to a .json, or to an .npz for `load_comparison`.
---@param path string
---@param given? table
function Comparison:save(path, given)
  local rows, kind =
    comparison.rows(self, true), paths.extension(options.accept("save: the path", "string", path))
  if given and (kind == "npz" or kind == "json") then
    text.fail("%s: it holds the whole result, and takes no options", path)
  end
  if kind == "npz" then
    formats.write(path, "comparison", { rows = rows, by = comparison.by(self) })
    return
  end
  local writer = ({ csv = Comparison.csv, tex = Comparison.latex, json = json.encode })[kind]
  if not writer then text.fail("%s: a comparison is saved as .csv, .tex, .json or .npz", path) end
  native.write_text(path, writer(self, given))
end

---@param rows table[]
---@param by string
---@return Comparison
local function assemble(rows, by)
  local result = {}
  for _, row in ipairs(rows) do
    result[row.name] = row
  end
  return setmetatable(result, {
    rows = rows,
    by = by,
    __name = "Comparison",
    __index = function(_, key)
      return rows[key] or Comparison[key]
    end,
    __len = function()
      return #rows
    end,
    __tostring = function(self)
      return text.columns(readable(self), true)
    end,
  })
end

---Opens the result of `compare` that its `save` wrote to an .npz.
---@param path string
---@return Comparison
function comparison.load_comparison(path)
  local content =
    formats.read(options.accept("load_comparison: the path", "string", path), "comparison")
  return archive.interpret(path, function()
    local result = assemble(content.rows, content.by)
    result:csv()
    return result
  end)
end

---What is paired: the score of each split, or with one split that of each sample or picture; the mean over the seeds.
---@param entry Entry
---@param by string
---@return Matrix?
local function paired_scores(entry, by)
  local parts = {}
  for index, runs in ipairs(entry.runs) do
    parts[index] = 0
    for _, run in ipairs(runs) do
      local own = run[entry.runs[2] and by or "each"]
      if not own then return nil end
      parts[index] = parts[index] + own / #runs
    end
  end
  return native.hcat(parts)
end

---@param entry Entry
---@return table
local function summarise(entry)
  local row = { name = entry.name, runs = #entry.runs * #entry.runs[1], spread = {}, values = {} }
  row.sweep, row.settings, row.candidate, row.chosen =
    entry.sweep, entry.settings, entry.tried or nil, entry.chosen
  for _, runs in ipairs(entry.runs) do
    for _, run in ipairs(runs) do
      row.stopped = run.stopped and (row.stopped or 0) + 1 or row.stopped
    end
  end
  if row.stopped then
    progress.note(
      "warning: %s diverged in %s, which score the last good model",
      row.name,
      text.count(row.stopped, "run")
    )
  end
  for key in pairs(comparison.scores) do
    local values = {}
    for _, runs in ipairs(entry.runs) do
      for _, run in ipairs(runs) do
        values[#values + 1] = run[key]
      end
    end
    if values[1] then
      row[key], row.values[key] = native.mean(values), values
      row.spread[key] = native.std(values) * math.sqrt(#values / math.max(1, #values - 1))
    end
  end
  return row
end

---@param entries Entry[]
---@param by string
---@param overlap number the samples that a split tests, over those that it trains on
---@return Comparison
function comparison.new(entries, by, overlap)
  local rows, baseline = {}, 1
  while entries[baseline].tried do -- a sweep is spoken for by the row that chooses
    baseline = baseline + 1
  end
  local first = paired_scores(entries[baseline], by)
  for index, entry in ipairs(entries) do
    local own = index ~= baseline and first and paired_scores(entry, by)
    rows[index] = summarise(entry)
    rows[index].p_value = own and significance.paired(own - first, entry.runs[2] and overlap or 0)
      or nil
  end
  return assemble(rows, by)
end

return comparison
