local support = require "support"
local near, fails = support.near, support.fails

describe("reading", function()
  it("takes a palette as ids in a mask, and as colours in an image", function()
    near({ { 0, 1 }, { 2, 255 } }, dictum.read_mask "tests/files/palette.png")
    assert.same({ 2, 2, 3 }, { dictum.read_image("tests/files/palette.png"):shape() })
  end)

  it("keeps 16 bits", function()
    near({ 1, 256, 1000 }, 65535 * dictum.read_image("tests/files/deep.pgm"):channel(1), 1e-6)
    near({ 0, 1, 2, 300 }, (dictum.read_mask("tests/files/deep-mask.png"):unique()))
  end)

  it("reads arrays in either order, and compressed", function()
    near({ { 1, 2, 3 }, { 4, 5, 6 } }, dictum.load "tests/files/fortran.npy")
    near({ 7, 8, 9 }, dictum.load("tests/files/compressed.npz").b)
  end)

  it("names a file that it cannot read", function()
    fails("cut-off.pgm", dictum.read_image, "tests/files/cut-off.pgm")
    fails("absent.npy", dictum.load, "absent.npy")
    fails(".npy", dictum.load, "notes.doc")
  end)

  it("survives every truncation of a file", function()
    support.in_folder(function(folder)
      for _, name in ipairs { "palette.png", "deep.pgm", "fortran.npy", "compressed.npz" } do
        local whole, path =
          assert(io.open("tests/files/" .. name, "rb")):read "a", folder .. "/" .. name
        for length = 0, #whole - 17, 3 do
          assert(io.open(path, "wb")):write(whole:sub(1, length)):close()
          fails(name, dictum.load, path)
        end
      end
    end)
  end)
end)

describe("saving", function()
  it("round-trips every type", function()
    support.in_folder(function(folder)
      for _, dtype in ipairs { "f32", "f64", "i32" } do
        local M = (100 * dictum.randn(3, 5)):astype(dtype)
        dictum.save(folder .. "/M.NPY", M)
        dictum.save(folder .. "/M.npz", { M = M, name = "naïve", count = 3 })
        local archive = dictum.load(folder .. "/M.npz")
        near(M, dictum.load(folder .. "/M.NPY"), 0)
        near(M, archive.M, 0)
        assert.same({ dtype, "naïve", 3 }, { archive.M:dtype(), archive.name, archive.count })
      end
      dictum.save(folder .. "/S.npz", dictum.sparse { { 0, 2 }, { 3, 0 } })
      near({ { 0, 2 }, { 3, 0 } }, dictum.load(folder .. "/S.npz"):dense())
      dictum.write_mask(folder .. "/mask.png", { { 0, 300 } })
      near({ 0, 300 }, dictum.read_mask(folder .. "/mask.png"))
    end)
  end)

  it("leaves the old file whole when it fails", function()
    support.in_folder(function(folder)
      dictum.save(folder .. "/old.npz", { a = dictum.eye(2) })
      fails("b", dictum.save, folder .. "/old.npz", { a = dictum.eye(3), b = print })
      near(dictum.eye(2), dictum.load(folder .. "/old.npz").a)
      fails("nowhere", dictum.save, folder .. "/nowhere/a.npy", dictum.eye(2))
    end)
  end)
end)
