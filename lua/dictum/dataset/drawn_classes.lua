-- The classes of a set of shapes, and what lies outside them.
local class_table = require "dictum.dataset.class_table"
local coding = require "dictum.dataset.label_coding"
local options = require "dictum.base.options"
local progress = require "dictum.base.progress"
local text = require "dictum.base.text"

local drawn_classes = {}

local UNNAMED, BACKGROUND = "foreground", "background"
local REMEMBERED =
  { foreground = true, void = true, outside = true, stroke_width = true, instances = true }

---Among shapes that have classes, those that have none are left out.
---@param items Item[]
---@return string[] names as they are first spelt
---@return boolean has_strokes
local function names_in(items)
  local spelling, names, strokes, unnamed = {}, {}, false, {}
  for _, item in ipairs(items) do
    for _, shape in ipairs(item.drawing.shapes) do
      local key = shape.class and text.fold(shape.class)
      if key and not spelling[key] then
        spelling[key], names[#names + 1] = shape.class, shape.class
      end
      shape.class, unnamed[#unnamed + 1] = spelling[key], not key and shape or nil
      strokes = strokes or shape.marks[1] ~= nil and shape.marks[1].line ~= nil
    end
  end
  local has_objects = false
  for _, name in ipairs(names) do
    has_objects = has_objects or not (coding.is_background(name) or class_table.is_void(name))
  end
  for _, item in ipairs(unnamed[1] and items or {}) do
    local kept = {}
    for _, shape in ipairs(item.drawing.shapes) do
      shape.class = shape.class or not has_objects and UNNAMED or nil
      kept[#kept + 1] = shape.class and shape
    end
    item.drawing.shapes = kept
  end
  if unnamed[1] and has_objects then
    progress.note(
      "warning: left out %s with no class, such as one in %s",
      text.count(#unnamed, "shape"),
      unnamed[1].source
    )
  end
  names[#names + 1] = unnamed[1] and not has_objects and UNNAMED or nil
  return text.natural_order(names), strokes
end

---@param names string[]
---@param strokes boolean
---@param given table<string, any>
---@param rule? Coding
---@return boolean is_background
local function decide_outside(names, strokes, given, rule)
  local drawn, objects = nil, 0
  for _, name in ipairs(names) do
    drawn = drawn or coding.is_background(name) and name
    objects = objects + ((coding.is_background(name) or class_table.is_void(name)) and 0 or 1)
  end
  local since = drawn and ('"%s" is drawn too'):format(drawn)
    or strokes and objects > 1 and "they are strokes"
    or rule and #rule.classes > 2 and #coding.objects(rule) == #rule.classes and "the model has no background"
    or rule
      and rule.drawn
      and objects > 1
      and not coding.is_background(rule.classes[1])
      and not rule.rest
      and "the model has no background"
  local is_background = given.outside == "background" or not given.outside and not since
  progress.note(
    "note: what lies outside the shapes is taken as %s",
    (is_background and "background" or "not labelled")
      .. (
        given.outside and ""
        or (since and ", since " .. since or "")
          .. (
            is_background and "; if it is not labelled, say --outside unlabelled"
            or "; if it is background, say --outside background"
          )
      )
  )
  return is_background
end

---The table for the shapes, and the value of each of their names. Unless a table or a model has the classes,
---the background is 0 and the rest follow in the order of their names.
---@param names string[] with the background's, if it is needed
---@param listed? ClassTable
---@param rule? Coding
---@return ClassTable
---@return table<string, integer>
local function table_for(names, listed, rule)
  local own, values =
    { path = "the shapes", rows = {}, colours = listed and listed.colours or false }, {}
  local known = { classes = {}, values = {} }
  for label, name in ipairs(not listed and rule and rule.classes or {}) do
    own.rows[label] = { name = name, value = label - 1 }
  end
  own.rows = listed and table.move(listed.rows, 1, #listed.rows, 1, {}) or own.rows
  for place, row in ipairs(own.rows) do
    known.classes[place], known.values[place] = row.name, row.value
  end
  local is_object, objects, taken = {}, {}, 0
  for _, label in ipairs(coding.objects(known)) do
    is_object[label] = true
  end
  local ground = nil
  for label = 1, #known.classes do
    ground = ground or not is_object[label] and label
  end
  for _, name in ipairs(names) do
    objects[#objects + 1] = not coding.is_background(name) and name or nil
  end
  -- Of two classes, the one that is not drawn lies outside.
  local drawn = #objects == 1 and #known.classes == 2 and coding.label_named(known, objects[1])
  ground = drawn and 3 - drawn or ground
  for _, name in ipairs(names) do
    local is_ground = coding.is_background(name)
    local label = coding.label_named(known, name)
      or is_ground and ground
      or not is_ground and #objects == 1 and #known.classes == 2 and 3 - ground
    if known.classes[1] and not label then
      text.within(
        listed and listed.path or "the shapes",
        text.unknown,
        "class",
        name,
        known.classes
      )
    end
    taken = taken + ((label or is_ground) and 0 or 1)
    values[name] = label and known.values[label] or is_ground and 0 or taken
    if not label and not (is_ground and own.rows[1] and own.rows[1].value == 0) then
      table.insert(
        own.rows,
        is_ground and 1 or #own.rows + 1,
        { name = name, value = values[name] }
      )
    end
  end
  return own, values
end

---@param own ClassTable
---@param from integer
---@return integer a value that no class has
local function free_value(own, from)
  local taken = {}
  for _, row in ipairs(own.rows) do
    taken[row.value] = true
  end
  while taken[from] do
    from = from + 1
  end
  return from
end

---Gives the drawings their legend.
---@param items Item[]
---@param listed? ClassTable
---@param given table<string, any> the options for masks; it gets those that the shapes or the model imply
---@param rule? Coding a model's
---@return Item[] items without those that cannot be used
---@return ClassTable? listed
function drawn_classes.settle(items, listed, given, rule)
  local drawn, others = {}, {}
  for _, item in ipairs(items) do
    table.insert(item.drawing and drawn or others, item)
  end
  if not drawn[1] then
    if given.outside or given.stroke_width then
      text.fail "`outside` and `stroke_width` are for labels that are shapes"
    end
    return items, listed
  end
  if others[1] and not listed then
    local message =
      "note: left out the shapes of %s, such as %s; beside masks, they need a classes.csv with their names"
    progress.note(message, text.count(#drawn, "image"), drawn[1].mask)
    return others, listed
  end
  for name, value in pairs(rule and rule.drawn or {}) do
    if given[name] == nil then given[name] = value end
  end
  local remembered = options.pick(REMEMBERED, given)
  if given.instances == nil then given.instances = drawn[1].instances or rule and rule.instances end
  local names, strokes = names_in(drawn)
  local is_background, needed = decide_outside(names, strokes, given, rule), {}
  for _, name in ipairs(names) do
    needed[#needed + 1] = not class_table.is_void(name) and name or nil
  end
  needed[#needed + 1] = is_background and BACKGROUND or nil
  -- With a `foreground` or a `void`, the shapes may have classes that the model has not.
  local own, values =
    table_for(needed, listed, not (given.foreground or given.void) and rule or nil)
  local void = free_value(own, others[1] and 1 << 15 or coding.VOID)
  for _, name in ipairs(names) do
    values[name] = values[name] or void
  end
  table.insert(own.rows, { name = "void", value = void })
  local legend = {
    values = values,
    outside = is_background and values[BACKGROUND] or void,
    void = void,
    width = given.stroke_width or 1,
    colour = own.colours,
  }
  for _, item in ipairs(drawn) do
    item.drawing.legend = legend
  end
  if others[1] and listed then return items, options.merge(listed, { rows = own.rows }) end
  own.drawn, own.given, own.path = remembered, not listed, listed and listed.path or own.path
  return items, own
end

return drawn_classes
