-- Every public function and method, on arguments that mostly make no sense. An error is the right
-- answer; the test is that the process survives, above all under the sanitizers.
local arguments = require "odd_values"
local lfs = require "lfs"
local support = require "support"

local CALLS, SETTINGS = 150, { threads = true, seed = true, kernels = true }
local LIKELY = { "Matrix", "Matrix", "Matrix", "Matrix", "Array" }
local TRACEABLE = { Matrix = true, Array = true, Image = true }

local function callable(page)
  local owner, name = page.usage[1]:match "^([%w.]+)[.:]([%w_]+)%("
  if page.kind or not owner or owner == "recipe" or SETTINGS[name] or page.topic == "Looking" then
    return nil
  end
  if owner:find "^dictum" then return (dictum[owner:match "%.(.*)"] or dictum)[name] end
  return function(self, ...)
    return self[name](self, ...)
  end,
    owner ~= "Matrix" and owner or nil
end

describe("wrong arguments", function()
  local pool, functions, pooled = arguments(), {}, {}
  for _, value in ipairs(pool) do
    pooled[dictum.type(value)] = true
  end
  for _, page in ipairs(require("dictum.help.manual").pages()) do
    local body, class = callable(page)
    functions[#functions + 1] = body
        and (not class or pooled[class])
        and { body = body, class = class, options = page.options }
      or nil
  end
  for _, name in ipairs(require("dictum.base.text").sorted_keys(getmetatable(dictum.eye(1)))) do
    local operator = getmetatable(dictum.eye(1))[name]
    functions[#functions + 1] = type(operator) == "function" and { body = operator, options = {} }
      or nil
  end

  local function draw(class)
    local value = pool[math.random(#pool)]
    return class and dictum.type(value) ~= class and draw(class) or value
  end

  local function call(entry)
    local list, names = {}, require("dictum.base.text").sorted_keys(entry.options)
    for index = 1, math.random(4) do
      list[index] = draw(index == 1 and entry.class or LIKELY[math.random(8)])
    end
    if names[1] and math.random(2) == 1 then
      local name = names[math.random(#names)]
      list[#list + 1] = { [name] = name ~= "iterations" and draw() or 1 }
    end
    if TRACEABLE[dictum.type(list[1])] and math.random(4) == 1 then
      return dictum.grad(function(x)
        return dictum.sum((entry.body(x, table.unpack(list, 2))))
      end, list[1])
    end
    return entry.body(table.unpack(list))
  end

  it("are explained if a method lacks its colon, or options stand for a memory", function()
    local data = dictum.dataset { signals = dictum.eye(2), labels = { 1, 2 } }
    support.fails("call it with a colon: data:name", data.name, 1)
    local progress, said = require "dictum.base.progress", nil
    local note = stub(progress, "note", function(...)
      said = string.format(...)
    end)
    dictum.optim.sgd(1, 1, { rate = 5 })
    note:revert()
    assert.matches("sgd: options come after the memory", said)
  end)

  it("never crash", function()
    local home, progress, refused = lfs.currentdir(), require "dictum.base.progress", 0
    finally(function()
      progress.silent = false
    end)
    progress.silent = true
    math.randomseed(math.tointeger(tonumber(os.getenv "SEED" or 1)))
    support.in_folder(function(folder)
      lfs.chdir(folder)
      for _, entry in ipairs(functions) do
        pool = arguments()
        for _ = 1, CALLS do
          refused = refused + (pcall(call, entry) and 0 or 1)
        end
      end
      lfs.chdir(home)
    end)
    assert.is_true(#functions > 150 and refused > 0 and refused < #functions * CALLS)
  end)
end)
