-- Listens to the examples of the help, and then makes their calls again with a fault: each allocation
-- failing, Ctrl-C at each, and odd values in place of an argument or an option. So a new operation
-- is tested as soon as it has an example. MUTATIONS and SEED in the environment widen the search.
package.path = "tests/spec/?.lua;" .. package.path
local examples = require "dictum.help.examples"
local lfs = require "lfs"
local native = require "dictum.native"
local odd_values = require "odd_values"
local text = require "dictum.base.text"

local MUTATIONS, PATIENCE_MS = tonumber(os.getenv "MUTATIONS" or 12), 10
-- These change the state, ask the system, trust the addresses that Python gives, or take only traced numbers.
local LEFT_OUT = {}
for name in
  ([[threads seed kernels set_hooks swap_random give_way time_operations is_terminal terminal_size
  run_program scratch_folder borrow spread __pow]]):gmatch "%S+"
do
  LEFT_OUT[name] = true
end

-- The name of each native operation, by the address of its declaration.
local untried = {}
local function address_of(body)
  return type(body) == "function" and select(2, debug.getupvalue(body, 2))
end
local function enrol(operations)
  for name, body in pairs(operations) do
    local address = address_of(body)
    if type(address) == "userdata" and not LEFT_OUT[name] then untried[address] = name end
  end
end
enrol(native)
for _, class in pairs(native.classes) do
  enrol(class)
  enrol(class.__index)
end

-- The examples' own mosaics would take most of the time.
local demo, small = dictum.demo_data { images = 2 }, { images = {}, masks = {} }
for index = 1, 2 do
  local kept = dictum.linspace(1, demo:image(index):shape(1), 64):round()
  small.images[index], small.masks[index] =
    demo:image(index)(kept, kept), demo:labels(index)(kept, kept)
end

-- Runs the code. Returns its first call of each untried operation, and its own call of `wanted`.
local function listen(code, wanted)
  local calls, own = {}, nil
  local function quiet() end
  local scope = { print = quiet, show = quiet, plot = quiet, small = dictum.dataset(small) }
  code = code:gsub("mosaics = dictum.demo_data %b{}", "mosaics = small")
  local chunk = assert(load(code, "=example", "t", setmetatable(scope, { __index = _G })))
  debug.sethook(function()
    local body = debug.getinfo(2, "f").func
    local name = untried[address_of(body)]
    local is_own = debug.getinfo(3, "f").func == chunk and debug.getinfo(2, "n").name == wanted
    if not (name or is_own) then return end
    local call = { body = body, name = name or wanted, n = 0 }
    local frame = debug.getinfo(2, "ru")
    for place = 1, math.maxinteger do
      local named = place <= frame.ntransfer
      local found, value = debug.getlocal(2, named and place or frame.ntransfer - place)
      if not found then break end
      call.n, call[place] = place, value
    end
    if name then calls[address_of(body)] = calls[address_of(body)] or call end
    own = is_own and call or own
  end, "c")
  local ran, problem = pcall(chunk)
  debug.sethook()
  assert(ran, problem)
  return calls, own
end

local function arguments_of(call)
  return table.unpack(call, 1, call.n)
end

local function through_gradient(call)
  local function loss(x)
    return dictum.sum((call.body(x, table.unpack(call, 2, call.n))))
  end
  return { body = dictum.grad, name = call.name .. "'s gradient", n = 2, loss, call[1] }
end

-- Returns false if the call cannot be made again, as when its file is gone.
local function try_faults(call)
  if not pcall(call.body, arguments_of(call)) then return false end
  for fault, words in pairs { starve = "memory", interrupt = "interrupted" } do
    local granted, came = 0, true
    while came do
      local succeeded, problem
      succeeded, problem, came = faults[fault](granted, call.body, arguments_of(call))
      assert(succeeded or problem:find(words), ("%s: %s"):format(call.name, problem))
      granted = granted + 1 + granted // 12
    end
  end
  return true
end

local function try_odd_values(call, declared)
  local pool, names = odd_values(), text.sorted_keys(declared)
  for _ = 1, call.n > 0 and MUTATIONS or 0 do
    local changed, value = table.pack(arguments_of(call)), pool[math.random(#pool)]
    local place = math.random(call.n + math.min(#names, call.n))
    if place <= call.n then
      changed[place] = value
    else
      local last = changed[call.n]
      local has_options = dictum.type(last) == "table" and not last[1]
      place, changed.n = names[math.random(#names)], call.n + (has_options and 0 or 1)
      changed[changed.n] = dictum.options.merge(has_options and last or {}, { [place] = value })
    end
    faults.hurry(PATIENCE_MS, call.body, arguments_of(changed))
  end
end

local OTHER_CALLS = native.read_text "tests/unit/other_calls.lua"
local home, folder = lfs.currentdir(), native.scratch_folder()
require("dictum.base.progress").silent = true
math.randomseed(math.tointeger(tonumber(os.getenv "SEED" or 1)))
dictum.threads(1)
lfs.chdir(folder)
local function try_all(code, page)
  local calls, own = listen(code, page and page.name:match "[%w_]*$")
  for address, call in pairs(calls) do
    if try_faults(call) then untried[address] = nil end
    try_faults(through_gradient(call))
  end
  if page and own then try_odd_values(own, page.options) end
end
try_all(OTHER_CALLS)
for _, page in ipairs(require("dictum.help.manual").pages()) do
  -- Recipes, terms and the like are made of the rest.
  if not (page.kind or page.topic == "Looking" or LEFT_OUT[page.name:match "[%w_]*$"]) then
    try_all(examples.of(page), page)
  end
end
lfs.chdir(home)
native.run_program({ "rm", "-r", folder }, "")

local left = {}
for _, name in pairs(untried) do
  left[#left + 1] = name
end
assert(not left[1], "no example calls " .. table.concat(left, ", "))
