local kinds = require "kinds"
local support = require "support"

describe("a saved model", function()
  for name in pairs(kinds.list) do
    it("predicts as it did: " .. name, function()
      local path = ("%s/%s-1"):format(kinds.FOLDER, name)
      support.near(
        dictum.load(path .. ".npy"),
        kinds.scores(dictum.load_model(path .. ".npz"), name),
        2e-3
      )
    end)
  end
end)

describe("a checkpoint", function()
  local data = { signals = dictum.randn(6, 40, { seed = 1 }), labels = dictum.range(1, 40) % 2 + 1 }

  it("of format 1 still resumes", function()
    support.in_folder(function(folder)
      local path, native = folder .. "/run", require "dictum.native"
      native.write_text(path, native.read_text "tests/files/checkpoint-format-1.npz")
      local options, seen = { atoms = 3, iterations = 4, seed = 1 }, {}
      local unbroken = dictum.train("ksvd", data, options)
      options.checkpoint, options.resume = path, true
      function options.callback(state)
        seen[#seen + 1] = state.iteration
      end
      support.near(
        unbroken:dictionaries()[1],
        dictum.train("ksvd", data, options):dictionaries()[1]
      )
      assert.same({ 3, 4 }, seen)
      options.atoms = 4
      support.fails("another `atoms`", dictum.train, "ksvd", data, options)
    end)
  end)
end)
