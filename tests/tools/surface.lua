-- Prints every public name, option, flag and JSON key. tests/files/surface.txt records them.
local commands = require "dictum.commands"
local text = require "dictum.base.text"

local found = {}
for name in pairs(dictum) do
  found["dictum." .. name] = true
  if _G[name] == dictum[name] then found["global " .. name] = true end
end
for _, page in ipairs(require("dictum.help.manual").pages()) do
  local name = page.kind and page.kind .. " " .. page.name or page.name
  found[name] = true
  for key, option in pairs(page.options) do
    for choice in (option.type:find "|" and option.type or "..."):gmatch "[^|]+" do
      found[("%s {%s = %s}"):format(name, key, choice)] = true
    end
    if option.synonyms then found[("%s {%s = ...}"):format(name, key)] = true end
  end
end
for _, name in ipairs(commands.names) do
  found["command " .. name] = true
  for flag in commands.parser(name):get_usage():gmatch "%f[-]%-[%a-]+" do
    found[("command %s %s"):format(name, flag)] = true
  end
end

local function add_keys(title, value)
  for key, item in pairs(value) do
    local place = type(key) == "string" and title .. "." .. key or title
    found[place] = true
    local holds_options = key == "chosen" or key == "settings"
    if type(item) == "table" and not holds_options then add_keys(place, item) end
  end
end
local frames, masks = { dictum.eye(8), 1 - dictum.eye(8) }, { dictum.eye(8), dictum.eye(8) }
local clip, quick =
  dictum.dataset { frames = frames, masks = masks }, { atoms = 1, iterations = 0, folds = 1 }
add_keys("eval", dictum.train("ksvd", clip, quick):evaluate(clip))
add_keys(
  "eval",
  dictum.train("crf", clip, { atoms = 1, iterations = 0 }):evaluate(clip, { objects = true })
)
add_keys("compare", dictum.compare(clip, { "ksvd" }, { test = clip, set = quick }).ksvd)
local numbers = { signals = dictum.rand(2, 8), targets = dictum.rand(1, 8) }
add_keys("eval", dictum.train("task_driven", numbers):evaluate(numbers))
for _, row in ipairs(dictum.compare(numbers, { "task_driven:iterations=0,1" }, { folds = 2 })) do
  add_keys("compare", row)
end
print(table.concat(text.sorted_keys(found), "\n"))
