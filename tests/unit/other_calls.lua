-- Calls of the native operations that no example of a function reaches, for every_operation.lua.
local native = require "dictum.native"

local X, image = dictum.randn(4, 6), dictum.image(dictum.rand(8, 8))
local ids, ring = dictum.eye(8, { dtype = "i32" }), dictum.matrix { { 1, 6, 6 }, { 1, 1, 6 } }

dictum.grad(function(x)
  return (x < 2 and x <= 2) and x
end, 1)
native.addresses(X)
native.blank({ 2, 2 }, "f32", false)
native.blas()
native.cluster_broadcast("bytes", 0)
native.compose "e\u{301}"
native.describe_operations()
native.embedded_names()
native.escape_markup "<a>"
native.from_base64(native.to_base64(native.encode_jpeg(image)))
native.from_bytes(native.to_bytes(X), { 4, 6 }, "f64")
native.from_entries({ 2, 2 }, ids(1, "1:2"), ids(1, "1:2"), X(1, "1:2"))
native.hash(X)

native.draw_rings(ids:copy(), 1, { ring })
native.draw_line(ids:copy(), 1, ring, 2)
native.draw_runs(ids:copy(), 1, { 3, 4, 57 })
native.find_contacts(ids, 1)
native.unblend({ 0x808080 }, { 0, 0xFFFFFF }, 1)

native.match_outlines(ids + 1, ids + 1, 2, 1)
native.reweigh_chances(X:abs():astype "f32", dictum.ones(4, 1), 2)
native.soft_gradients(image, 1, 0.1)

dictum.kmeans(dictum.randn(32, 80), 64)
native.finish_mod(X, X, dictum.eye(6), {})
native.fill_cheapest(dictum.eye(4), X)
native.start_atoms(X, {})
native.statistics(X, X, dictum.eye(6))
native.sum_group_norms(X, { groups = 2 })

native.check_writable "a.csv"
native.write_text("a.csv", "x,y\n1,2\n3,NA\n")
native.read_table(native.read_text "a.csv", ",", 2, "nn")
native.split_csv("1,2", ",")
native.field_number "1"
native.is_missing_word "NA"
native.hash_file "a.csv"
for _, name in ipairs { "a.mat", "a.npz" } do
  dictum.save(name, { X = X })
  dictum.load(name)
end
native.read_zip "a.npz"
dictum.save("a.npy", X)
native.read_npy_signals("a.npy", false, 1, 2)

native.write_result_photo("a.png", image, {})
native.write_result_mask("mask.png", ids, {})
native.write_wide_ids("ids.tif", ids, {})
native.write_named_pages("a.tif", image, { "name" }, {})
native.seal "mask.png"
native.is_sealed "mask.png"
native.inspect_mask "mask.png"
native.rewrite_image("b.tif", image, "a.tif")
native.tiff_facts "a.tif"
native.read_plane("a.tif", native.list_planes("a.tif")[1])
native.inspect_plane("ids.tif", native.list_planes("ids.tif")[1])
native.read_rows(native.open_picture("a.png", 0), 1, 2)
native.await_image(native.read_ahead "a.png")
