local support = require "support"
local near, fails = support.near, support.fails

describe("Matrix", function()
  local A = dictum.matrix { { 1, 2, 3 }, { 4, 5, 6 } }

  it("holds rows as written", function()
    assert.same({ 2, 3 }, { A:shape() })
    assert.same({ "f64", 6, 6 }, { A:dtype(), A:get(2, 3), #A })
    assert.same({ { 1, 4 }, { 2, 5 }, { 3, 6 } }, A:t():totable())
    fails("row 2", dictum.matrix, { { 1, 2 }, { 3 } })
  end)

  it("promotes types", function()
    local single, whole = A:astype "f32", A:astype "i32"
    assert.same(
      { "f64", "f32", "f32" },
      { (single + A):dtype(), (2.5 * single):dtype(), (single + whole):dtype() }
    )
    assert.same({ "i32", "f64" }, { (whole + whole):dtype(), (whole / 2):dtype() })
  end)

  it("slices by index, range and mask, into copies", function()
    near({ { 2, 3 } }, A(1, "2:end"))
    near({ { 3, 1 }, { 6, 4 } }, A:columns { 3, 1 })
    near({ { 4, 5, 6 }, { 1, 2, 3 } }, A:rows "end:-1:1")
    near({ 4, 5, 6 }, A(A:gt(3)))
    near({ { 2, 3 }, { 5, 6 } }, A:columns(A:sum(1):gt(5)))
    A:column(1):set(1, 1, 99)
    assert.equal(1, A:get(1, 1))
    fails("3", A.get, A, 3, 1)
  end)

  it("sets blocks and masked entries", function()
    local B = A:copy():set(":", 2, 0)
    B:set(B:gt(5), -1)
    near({ { 1, 0, 3 }, { 4, 0, -1 } }, B)
  end)

  it("broadcasts a row or a column", function()
    near({ { -1.5, -1.5, -1.5 }, { 1.5, 1.5, 1.5 } }, A - A:mean(1))
    near({ { 1, 2, 3 }, { 8, 10, 12 } }, A:mul { { 1 }, { 2 } })
    near({ { 0, 0, 3 }, { 4, 5, 6 } }, dictum.where(A:ge(3), A, 0))
  end)

  it("reduces along either axis", function()
    assert.same({ 21, 3.5, 6, 6 }, { A:sum(), A:mean(), A:max(), A:argmax() })
    near({ { 6 }, { 15 } }, A:sum(2))
    near({ 2, 2, 2 }, A:argmax(1))
    near(math.sqrt(91), A:norm())
    near({ 2.25, 2.25, 2.25 }, A:var(1))
    near(1000 + math.log(2), dictum.logsumexp { 1000, 1000 })
    near({ { 1, 3, 6 }, { 4, 9, 15 } }, A:cumsum(2))
  end)

  it("sorts, joins and reshapes", function()
    local sorted, order = dictum.matrix({ 3, 1, 2 }):sort()
    assert.same({ { 1, 2, 3 }, { 2, 3, 1 } }, { sorted:tolist(), order:tolist() })
    near({ { 1, 2, 3, 1 }, { 4, 5, 6, 4 } }, dictum.hcat(A, A:column(1)))
    near({ { 1, 5 }, { 4, 3 }, { 2, 6 } }, A:reshape(3, -1))
    local values, counts = dictum.unique { 5, 2, 5 }
    assert.same({ { 2, 5 }, { 1, 2 } }, { values:tolist(), counts:tolist() })
  end)

  it("multiplies as the definition says, in blocks of any size", function()
    for _, shape in ipairs {
      { 1, 1, 1 },
      { 5, 0, 3 },
      { 70, 9, 1300 },
      { 1300, 9, 4 },
      { 3, 5000, 2 },
    } do
      local B, C =
        dictum.randn(shape[1], shape[2], { seed = 1 }),
        dictum.randn(shape[2], shape[3], { seed = 2 })
      local product = B * C
      for _, i in ipairs { 1, shape[1] } do
        near(B:row(i):t():mul(C):sum(1), product:row(i))
      end
    end
  end)

  it("solves and decomposes", function()
    near({ { 1 }, { 2 } }, dictum.solve({ { 2, 1 }, { 1, 3 } }, { { 4 }, { 7 } }))
    local B = dictum.randn(7, 4, { seed = 3 })
    local U, s, V = B:svd()
    near(B, U * s:diag() * V:t())
    near(dictum.eye(4), U:t() * U)
    local y = dictum.randn(7, 1, { seed = 4 })
    near(dictum.zeros(4, 1), B:t() * (y - B * B:solve(y)))
    fails("singular", dictum.inv, { { 1, 2 }, { 2, 4 } })
  end)

  it("explains mistakes", function()
    fails("2x3", function()
      return A * A
    end)
    fails(":t()", function()
      return A * A
    end)
    fails('did you mean "shape"', function()
      return A:shpae()
    end)
    fails("M:get(i, j)", function()
      return A[1]
    end)
    fails('did you mean "dtype"', dictum.zeros, 1, 1, { dtpye = "f32" })
    fails("too", dictum.zeros, 1 << 30, 1 << 30)
  end)

  it("prints its shape and corners", function()
    assert.equal("Matrix 2x3 f64\n  1  2  3\n  4  5  6", tostring(A))
    assert.is_true(#tostring(dictum.zeros(500, 500)) < 1500)
  end)

  it("draws the same numbers from the same seed", function()
    local noise = dictum.randn(200, 200, { seed = 5 })
    near(noise, dictum.randn(200, 200, { seed = 5 }), 0)
    near({ 0, 1 }, { noise:mean(), noise:var() }, 0.03)
    near(dictum.range(1, 50), (dictum.randperm(50):sort()))
  end)
end)

describe("Sparse", function()
  local dense = dictum.randn(6, 9, { seed = 1 }):mul(dictum.rand(6, 9, { seed = 2 }):gt(0.6))
  local S = dictum.sparse(dense)

  it("acts as its dense form does", function()
    local D = dictum.randn(4, 6, { seed = 3 })
    near(dense, S:dense())
    assert.same({ dense:nnz(), dense:get(2, 5) }, { S:nnz(), S:get(2, 5) })
    near(D * dense, D * S)
    near(dense:t() * D:t(), S:t() * D:t())
    near(dense * dense:t(), S * S:t())
    near(dense:columns { 9, 2 }, S:columns { 9, 2 })
    near(dense:norm(1), S:norm(1))
    near(dense:sum(2), S:sum(2))
    near(dense + 1, S + 1)
  end)
end)

describe("Dictionary", function()
  it("cannot be changed", function()
    local atoms = dictum.eye(2)
    local D = dictum.dictionary(atoms)
    atoms:set(1, 1, 5)
    D:atoms():set(1, 1, 5)
    assert.is_false(pcall(D.set, D, 1, 1, 5))
    near(dictum.eye(2), D:atoms())
  end)
end)
