-- Gives fresh values of every type, most of them in some way awkward.
return function()
  local A, nan, image =
    dictum.randn(4, 4), dictum.full(4, 4, 0 / 0), dictum.image(dictum.rand(4, 4))
  local ids = dictum.matrix({ 1, 2, 2, 1 }, { dtype = "i32" })
  local data = dictum.dataset { signals = A, labels = ids }
  -- stylua: ignore
  return {
    false, 0, 1, 2, -1, 0.5, 5, 1 << 40, math.mininteger, 0 / 0, math.huge, "", ":", "2:9", "f32", "a.npy",
    {}, { 1, 2 }, { { 1, 2 }, { 3 } }, { A, A }, { 0, 5, -1, 1 << 31 }, type, io.stdin,
    A, A, A, A:astype "f32", nan, A * 1e300, A:column(1), A:gt(0), ids, ids - 2, ids * 100000,
    dictum.zeros(0, 0), dictum.zeros(4, 0), dictum.zeros(0, 4), dictum.zeros(4, 4), dictum.ones(2, 3),
    dictum.sparse(A), dictum.sparse(nan), dictum.sparse(dictum.zeros(4, 0)), dictum.dictionary(A),
    dictum.randn(4, 4, 2), dictum.randn(4, 1, 2, 1), dictum.randn(4, 4, 2):gt(0), dictum.full(4, 4, 3, 0 / 0),
    dictum.zeros(4, 0, 2), dictum.zeros(4, 4, 0), dictum.ones(1, 1, 1, 1, 1, 1, 1, 2), 3, { 2, 3, 1 },
    { { { 1 }, {} } }, image / 0, image:astype "f64",
    image, dictum.image(A, A), dictum.image { { 1 } }, dictum.grid(image, { step = 1 }),
    { rows = 9, cols = 9, top = 1, left = 1, step = 1, image_rows = 4, image_cols = 4, size = 2 },
    dictum.crf { unary = A, grid = { 2, 2 }, pairwise = A }, data, dictum.train("crc", data),
  }
end
