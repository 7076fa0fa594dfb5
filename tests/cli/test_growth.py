"""Memory follows the job, and an empty matrix is no work whatever its sides."""
import resource
import subprocess

import pytest
from conftest import DICTUM, dictum

PRELUDE = """
dictum.threads(1)
local function kilobytes(name)
  return tonumber(io.open("/proc/self/status"):read("a"):match(name .. ":%s*(%d+)"))
end
local function samples(count, classes, length)
  local labels = dictum.range(0, count - 1) % classes + 1
  local centres = dictum.randn(length, classes, {seed = 1})
  return {signals = centres:columns(labels) + dictum.randn(length, count, {seed = 2}) / 2, labels = labels}
end
"""


def added_megabytes(setup, work):
    """How far the peak rises above what the process held after `setup`."""
    code = f"""{PRELUDE} {setup}
        collectgarbage()
        local before = kilobytes "VmRSS"
        {work}
        print(kilobytes "VmHWM" - before)"""
    return int(dictum("-e", code).stdout) / 1024


@pytest.mark.parametrize("length", [8, 64])
def test_crc_codes_a_few_samples_at_a_time(length):
    setup = f"local data = samples(4096, 20, {length}); local model = dictum.train('crc', data)"
    assert added_megabytes(setup, "assert(model:evaluate(data).accuracy > 0.5)") < 100


@pytest.mark.parametrize("command", ["eval", "predict"])
def test_the_scores_of_many_classes_are_not_all_held(command):
    setup = """
        local data, recipe = samples(20000, 1000, 4), dictum.recipe "svm"
        function recipe.init() return {classifier = dictum.randn(1000, 4)} end
        dictum.save("data.npz", data)
        dictum.train(recipe, "data.npz", {scale = "unit"}):save "m.npz"
    """
    dictum("-e", PRELUDE + setup)
    words = [command, "m.npz", "data.npz", *(["-o", "out.csv"] if command == "predict" else [])]
    done = subprocess.run(["time", "-f", "%M", DICTUM, *words], capture_output=True, text=True)
    assert done.returncode == 0 and int(done.stderr.split()[-1]) / 1024 < 120


def test_cross_validation_does_too():
    setup = """
        local data, recipe = samples(8000, 20, 64), dictum.recipe "svm"
        function recipe.init(data)
          assert(dictum.training.cross_validate("crc", data, {}, {folds = 2, enough = 1}):mean() > 0.9)
          return {classifier = dictum.zeros(20, 64)}
        end"""
    assert added_megabytes(setup, "dictum.train(recipe, data)") < 120


def test_lcksvd_holds_few_copies_of_its_square_matrices():
    square = 8 * (15 * 150) ** 2 / 2**20
    work = "dictum.train('lcksvd2', data, {iterations = 3, ksvd_iterations = 0})"
    assert added_megabytes("local data = samples(2250, 150, 16)", work) < 4.5 * square


def test_long_signals_in_a_wide_picture_need_two_copies_of_256_megabytes_at_most():
    setup = """
        local options = {features = "patches:size=36+position", predict_step = 1, atoms = 2,
          sparsity = 1, iterations = 0, samples = 100, smooth = 0, folds = 1}
        local data = {images = {dictum.rand(30, 30)}, masks = {dictum.eye(30):astype "i32"}}
        local model, image = dictum.train("ksvd", data, options), dictum.rand(280, 512)"""
    assert added_megabytes(setup, "model:predict(image)") < 2.2 * 256


# Each call is repeated, so that a loop along the huge side would never end.
SWEEP = """
dictum.threads(1)
local HUGE, zeros = (1 << 31) - 1, dictum.zeros
local huge = {
  zeros(0, HUGE), zeros(HUGE, 0), zeros(0, HUGE, {dtype = "i32"}), dictum.sparse(zeros(HUGE, 0)),
  zeros(0, 1, HUGE), zeros(2, 0, HUGE), zeros(0, HUGE, 2), zeros(HUGE, 2, 0),
}
local small = {zeros(0, 0), zeros(0, 2), zeros(2, 0), dictum.sparse(zeros(0, 0)), dictum.ones(1, 1), 1, 2, ":"}
local lists = {}
for _, first in ipairs(huge) do
  for _, list in ipairs {{first}, {first, ":", ":", ":"}, {first, 3, 1, 2}, {first, 3}} do
    table.insert(lists, list)
  end
  for _, other in ipairs(huge) do table.insert(lists, {first, other}) end
  for _, other in ipairs(small) do
    for _, list in ipairs {{first, other}, {other, first}, {first, other, other}, {other, first, first}} do
      table.insert(lists, list)
    end
  end
end

local entries, SKIPPED = {}, {}
for name in ("threads seed kernels demo_data predictor dictum.options dictum.training dictum.optim"):gmatch "%S+" do
  SKIPPED[name] = true
end
for _, page in ipairs(require("dictum.help.manual").pages()) do
  local owner, name = page.usage[1]:match "^([%w.]+)[.:]([%w_]+)%("
  if owner and not page.kind and not (SKIPPED[name] or SKIPPED[owner]) and page.topic ~= "Looking" then
    local library, bodies = owner:find "^dictum" and (dictum[owner:match "%.(.*)"] or dictum), {}
    for _, holder in ipairs(library and {library} or {huge[1], huge[4], huge[5]}) do
      local has, body = pcall(function() return holder[name] end)
      if has and body then bodies[body] = true end
    end
    for body in pairs(bodies) do
      table.insert(entries, {name = name, body = body, options = page.options or {}})
    end
  end
end
for name, operator in pairs(getmetatable(huge[1])) do
  if type(operator) == "function" then
    table.insert(entries, {name = name, body = operator, options = {}})
  end
end

local worked = 0
for _, entry in ipairs(entries) do
  io.stderr:write(entry.name, "\\n")
  local options = dictum.options.pick(entry.options, {sparsity = 1, atoms = 1, size = 1})
  if entry.options.lambda and not options.sparsity then options.lambda = 1 end
  for _, list in ipairs(lists) do
    local arguments = {table.unpack(list)}
    arguments[#arguments + 1] = next(options) and options or nil
    local function call(first) return entry.body(first, table.unpack(arguments, 2)) end
    if pcall(call, list[1]) then
      worked = worked + 1
      for _ = 1, 10 do call(list[1]) end
      pcall(dictum.grad, function(x) return dictum.sum((call(x))) end, list[1])
    end
  end
end
print(#entries, worked)
"""


def test_an_empty_matrix_with_a_huge_side_is_no_work():
    def refuse_results_with_that_many_entries():
        resource.setrlimit(resource.RLIMIT_AS, (4 << 30, 4 << 30))

    done = dictum("-e", SWEEP, preexec_fn=refuse_results_with_that_many_entries)
    entries, worked = map(int, done.stdout.split())
    assert entries > 200 and worked > 2000


def test_svm_leaves_long_sparse_signals_sparse():
    setup = """local rows, cols = dictum.randperm(100000), dictum.range(0, 99999) % 300 + 1
        X = require("dictum.native").from_entries({100000, 300}, rows - 1, cols - 1, dictum.rand(1, 100000))"""
    assert added_megabytes(setup, "dictum.svm(X, dictum.range(1, 300) % 3 + 1)") < 40
