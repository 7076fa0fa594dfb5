-- `help`: one page, a map, or a search.
local examples = require "dictum.help.examples"
local manual = require "dictum.help.manual"
local native = require "dictum.native"
local public = require "dictum.base.public"
local synonyms = require "dictum.help.synonyms"
local text = require "dictum.base.text"

local help = {}

local MAP = [[
Signals are columns, indices start at 1, and options go in a last table.

  matrices   dictum.matrix  zeros  eye  randn  range  hcat  vcat  load  save  A:t()  A(rows, cols)
  algebra    A:solve  inv  pinv  svd  eigen  chol  qr  det  logdet  kron  distances
  sounds     dictum.read_sound  frames  overlap_add  fft  spectrogram
  images     dictum.read_image  read_mask  patches  dense_sift  grid  overlay  flow  slic
  coding     omp  lasso_shoot  dictum.lasso  llc  dictionary  coders
  learning   dictum.learn  kmeans  mod_update  ksvd_step  online_update  cluster
  gradients  dictum.grad  gradcheck  check_term  terms  optim  schedule
  fields     dictum.crf  bp_infer  mean_field  graph_cut  ssvm_step
  models     dictum.dataset  demo_data  train  compare  load_model  model:predict  model:evaluate
  recipes    segment  crf  sddl  terms  classify  lcksvd2  src  (help "recipes" lists all)
  your own   help "inside a recipe"  "finish"  "predictors"
  looking    show  plot  dictum.panels  who  time  profile  save_workspace  load_workspace

help(omp), ?omp or help "sddl" gives one page. A topic, such as help "coding", lists its names, and
any other word searches. Tab completes names, options and paths. A final ; hides a result, `ans`
holds the last, Ctrl-C stops, and Ctrl-D leaves.]]

local MOST_FOUND = 25

---@param words string
---@param indent integer
---@return string
local function wrapped(words, indent)
  local width, used = math.max(indent + 20, math.min(100, (native.terminal_size()))), indent
  return (
    words:gsub("(%s*)(%S+)", function(space, word)
      used = used + #space + #word
      if used < width or space == "" then return nil end
      used = indent + #word
      return "\n" .. (" "):rep(indent) .. word
    end)
  )
end

---@param page Page
---@return string
function help.render(page)
  local prose = page.help
    .. (page.any_rank and " It takes an Array too." or "")
    .. (page.differentiable and " Gradients flow through it." or "")
  local parts, rows = { table.concat(page.usage, "\n"), "  " .. wrapped(prose, 2) }, {}
  local declared = manual.option_rows(page.options)
  for index, row in ipairs(declared) do
    rows[index] = { "", row[1] .. (row[3] ~= "" and " = " .. row[3] or ""), "|" }
  end
  local index = 0
  parts[#parts + 1] = rows[1]
    and (page.kind == "predictor" and "Parameters\n" or "Options\n")
      .. text.columns(rows):gsub("([^\n]*)|", function(start)
        index = index + 1
        local choices = declared[index][2]:find "," and " (" .. declared[index][2] .. ")" or ""
        return start .. wrapped(declared[index][4] .. choices, #start)
      end)
  parts[#parts + 1] = "Example\n  " .. examples.of(page):gsub("\n", "\n  ")
  return table.concat(parts, "\n\n")
end

---@param pages Page[]
---@return string
local function listing(pages)
  local rows, width = {}, math.max(60, (native.terminal_size()))
  for index, page in ipairs(pages) do
    local sentence = page.help:match "^(.-)%.%s" or page.help
    rows[index] = {
      "",
      page.name,
      #sentence > width - 34 and sentence:sub(1, width - 37):gsub("%s*%S*$", "") .. "..."
        or sentence,
    }
  end
  return text.columns(rows)
end

---@param accepts fun(page: Page): any
---@return Page[]
local function pages_where(accepts)
  local found = {}
  for _, page in ipairs(manual.pages()) do
    if accepts(page) then found[#found + 1] = page end
  end
  return found
end

---@param page Page
---@param word string
---@return boolean
local function is_also_called(page, word)
  for _, other in ipairs(synonyms[page.name:match "[^.:]*$"] or {}) do
    if word == other or word == other .. "s" then return true end
  end
  return false
end

---@param word string
---@return string
local function search(word)
  local lower, names = word:lower(), {}
  local topic = pages_where(function(page)
    return page.topic:lower() == lower
      or page.name:match "^(.*)[.:]" == word
      or page.name:match "^dictum%.(.*)%." == word
  end)
  local meant = pages_where(function(page)
    return is_also_called(page, lower)
  end)
  local found = topic[1] and topic
    or pages_where(function(page)
      if is_also_called(page, lower) then return false end
      names[#names + 1] = page.name:match "[^.:]*$"
      local prose = table
        .concat({ page.name, page.topic, page.help, table.unpack(text.sorted_keys(page.options)) }, " ")
        :lower()
      for part in lower:gmatch "%S+" do
        if not prose:find((meant[1] and " " or "") .. part, 1, true) then return false end
      end
      return true
    end)
  if not topic[1] then found = table.move(found, 1, #found, #meant + 1, meant) end
  if not found[1] then
    for _, name in ipairs(text.sorted_keys(synonyms)) do
      table.move(synonyms[name], 1, #synonyms[name], #names + 1, names)
    end
    local near = text.nearest(word, names)
    text.fail(
      "there is no help on %s%s",
      text.describe(word),
      near and ('; did you mean "%s"?'):format(near) or ""
    )
  end
  local more = not topic[1]
    and #found > MOST_FOUND
    and ("\n  and %d more"):format(#found - MOST_FOUND)
  return listing(more and { table.unpack(found, 1, MOST_FOUND) } or found) .. (more or "")
end

---@param subject any
---@return string
function help.text(subject)
  if subject == nil or subject == public.library then return MAP end
  if type(subject) == "function" then
    local page = manual.page_of(subject)
    return page and help.render(page) or "this function is not dictum's"
  end
  if type(subject) ~= "string" then
    local class = native.type(subject)
    for name, value in pairs(public.library) do
      if value == subject then class = name end
    end
    return search((class == "Sparse" or class == "Dictionary") and "Matrix" or class)
  end
  local word, exact = subject:gsub("^model:", "Model:"):gsub("^data:", "Batches:"), {}
  for index, page in
    ipairs(pages_where(function(page)
      return page.name == word
        or page.name == "dictum." .. word
        or page.name:match "[.:]([%w_]+)$" == word
        or page.kind and word:match(page.kind .. "s%.(.*)") == page.name
    end))
  do
    exact[index] = help.render(page)
  end
  return exact[1] and table.concat(exact, "\n\n" .. ("-"):rep(40) .. "\n\n") or search(word)
end

---Prints the page of a function or of a name, the names of a topic or of a value's methods, or what
---mentions a word. With no argument it prints a map.
---@param subject? any
function help.help(subject)
  print(help.text(subject))
end

return help
