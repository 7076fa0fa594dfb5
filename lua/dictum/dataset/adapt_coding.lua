-- A model's coding for other masks than it was trained on.
local census = require "dictum.dataset.mask_census"
local class_table = require "dictum.dataset.class_table"
local coding = require "dictum.dataset.label_coding"
local decide = require "dictum.dataset.decide_coding"
local options = require "dictum.base.options"
local text = require "dictum.base.text"

local adapt = {}

---@param rule Coding
---@return table<string, integer>
local function labels_by_name(rule)
  local labels = {}
  for label, name in ipairs(rule.classes) do
    labels[name] = label
  end
  return labels
end

---Whether a table has the model's classes under other values, as two exports of a tool may.
---@param rule Coding
---@param listed ClassTable
---@return boolean
local function renumbers(rule, listed)
  -- A foreground that was chosen is not the class that a table may call so.
  local chosen = rule.rest and not (rule.space == "binary" and rule.values[2] == 255)
  if chosen or listed.assumed then return false end
  local labels, known, shared, strangers, moved = labels_by_name(rule), {}, {}, false, false
  for _, pair in ipairs(rule.known) do
    known[pair[1]] = pair[2]
  end
  for _, row in ipairs(listed.rows) do
    local label = labels[row.name]
    if label then
      shared[label], moved = true, moved or known[row.value] ~= label
    elseif not class_table.is_void(row.name) then
      strangers = true
    end
  end
  return moved and (not strangers or #text.sorted_keys(shared) == #rule.classes)
end

---The model's labels for the values that a table names. Other values keep their meaning.
---@param rule Coding
---@param surveys Survey[]
---@param listed ClassTable
---@param given MaskOptions
---@return Coding
local function by_name(rule, surveys, listed, given)
  local own, labels, known = decide.coding(surveys, listed, given), labels_by_name(rule), {}
  local comparable = (own.space == "colours") == (rule.space == "colours")
  if comparable and not listed.drawn then
    for label, value in ipairs(rule.values) do
      known[label] = { value, label }
    end
    table.move(rule.known, 1, #rule.known, #known + 1, known)
  end
  local named_void = {}
  for _, row in ipairs(listed.rows) do
    if class_table.is_void(row.name) then named_void[row.value] = true end
  end
  for _, pair in ipairs(own.known) do
    local name = own.classes[pair[2]]
    if name and not labels[name] and listed.given and not listed.lenient then
      text.unknown("class", name, rule.classes)
    end
    -- Where the user is saying what values mean, a 255 that is left unsaid is not taken as void.
    local unsaid = pair[1] == 255 and listed.given and not named_void[255] and given.void == nil
    if labels[name] or not name and not unsaid then
      known[#known + 1] = { pair[1], labels[name] or 0 }
    end
  end
  local instances = own.instances or not listed.drawn and rule.instances or nil
  return options.merge(
    own,
    { classes = rule.classes, values = rule.values, known = known, instances = instances }
  )
end

---@param rule Coding
---@return boolean
local function is_of_ones(rule)
  return rule.space == "ids" and #rule.values == 2 and rule.values[1] + rule.values[2] == 1
end

---@param rule Coding
---@param surveys Survey[]
---@param given MaskOptions
---@return "void"|"ground"|"stored"?
local function transparency(rule, surveys, given)
  if not census.first_with(surveys, "transparent") then return nil end
  local one_paint = #census.paints(surveys) <= 1
  if rule.transparent == "ground" and (one_paint or rule.rest) then return "ground" end
  if rule.transparent ~= "void" and one_paint then
    return (rule.space == "binary" or is_of_ones(rule)) and "ground" or "stored"
  end
  return (decide.keeps_all(given) or rule.transparent == "stored") and "stored" or "void"
end

---@param rule Coding of two classes
---@return Coding
local function swapped(rule)
  local known = {}
  for index, pair in ipairs(rule.known) do
    known[index] = { pair[1], pair[2] > 0 and 3 - pair[2] or 0 }
  end
  local values = { rule.values[2], rule.values[1] }
  return options.merge(rule, { known = known, values = values, rest = rule.rest and 3 - rule.rest })
end

---Masks are read as the model's were, but for what was said of these. One that learnt from 0 and 1
---also reads black and white.
---@param rule Coding
---@param surveys Survey[]
---@param listed? ClassTable
---@param given MaskOptions
---@return Coding
function adapt.coding(rule, surveys, listed, given)
  if given.foreground ~= nil or given.instances and not (listed and listed.drawn) then
    if #rule.classes ~= 2 then
      text.fail("a foreground makes two classes, but the model has %d", #rule.classes)
    end
    local own = options.merge(decide.coding(surveys, listed, given), { classes = rule.classes })
    local name = tostring(given.foreground or "")
    local is_first = not tonumber(name) and coding.label_named(rule, name) == 1
    return is_first and not coding.is_background(name) and swapped(own) or own
  end
  if
    listed and (listed.drawn or listed.given and not listed.lenient or renumbers(rule, listed))
  then
    return by_name(rule, surveys, listed, given)
  end
  local adapted = options.merge(rule)
  adapted.transparent = transparency(rule, surveys, given)
  if given.void ~= nil then adapted = decide.with_void(adapted, given.void) end
  local two_tone = adapted.transparent == "ground"
    or given.void == nil and is_of_ones(rule) and census.is_binary(surveys, {})
  if two_tone and is_of_ones(rule) then
    adapted.space, adapted.values = "binary", { 255 * rule.values[1], 255 * rule.values[2] }
    adapted.known = { { adapted.values[1], 1 }, { adapted.values[2], 2 } }
  end
  return adapted
end

return adapt
