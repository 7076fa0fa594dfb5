-- The flags with which `predict` and `eval` turn probabilities into masks, and masks into objects.
local coding = require "dictum.dataset.label_coding"
local flags = require "dictum.commands.flags"
local guard = require "dictum.shell.guard"
local inference = require "dictum.model.inference"
local model = require "dictum.model"
local objects = require "dictum.model.objects"
local options = require "dictum.base.options"
local progress = require "dictum.base.progress"

local object_flags = {}

local USUAL_NECK = 0.85 -- as `split_touching` has it

---@param parser any
---@param help string of --objects
function object_flags.declare(parser, help)
  parser
    :option("--threshold", "With two classes, the probability above which a pixel is the object.")
    :argname "P"
  parser:flag("--objects", help)
  parser
    :option("--objects-of", "A class that makes objects; by default all but the background.")
    :argname("CLASS")
    :count "*"
  parser:option("--least-size", "Leave out objects with fewer pixels."):argname "PIXELS"
  parser:flag("--watershed", "Cut touching objects apart at their necks.")
  parser
    :option(
      "--neck",
      "Cut where the width falls below this share of both parts'; 0.85 for --watershed."
    )
    :argname "SHARE"
end

---@param arguments table<string, any>
---@param name string
---@param kind string
---@return number?
function object_flags.number(arguments, name, kind)
  local word = arguments[name]
  return word
    and flags.as_usage(options.accept, "--" .. name:gsub("_", "-"), kind, tonumber(word) or word)
end

---Of two classes the first is the background, even if nothing shows it to be.
---@param rule Coding
local function note_background(rule)
  local first = rule.classes[1]
  if
    #rule.classes == 2
    and coding.objects(rule)[1] == 2
    and rule.values[1] ~= 0
    and not coding.is_background(first)
  then
    progress.note(
      'note: "%s" is taken as the background; --objects-of says which classes make objects',
      first
    )
  end
end

---Any option of objects asks for them, so it sets `arguments.objects`.
---@param trained Model
---@param arguments table<string, any>
---@return Engine engine with the threshold
---@return table<string, any> options of objects
function object_flags.read(trained, arguments)
  local given = {
    of = arguments.objects_of[1] and arguments.objects_of,
    least_size = object_flags.number(arguments, "least_size", "natural"),
    neck = object_flags.number(arguments, "neck", "fraction")
      or arguments.watershed and USUAL_NECK
      or nil,
  }
  arguments.objects = arguments.objects or next(given) ~= nil
  if
    trained.task ~= "segmentation"
    and (arguments.objects or arguments.threshold or arguments.uncertainty)
  then
    guard.wrong_usage "--threshold, --objects and --uncertainty are for a model that segments"
  end
  if given.of then flags.as_usage(objects.labels, model.coding(trained), given.of) end
  if arguments.objects and not given.of then note_background(model.coding(trained)) end
  local threshold = object_flags.number(arguments, "threshold", "fraction")
  return flags.as_usage(inference.with_threshold, model.engine(trained), threshold), given
end

return object_flags
