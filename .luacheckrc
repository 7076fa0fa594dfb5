std = "lua54"
max_line_length = 120 -- StyLua keeps code to 100; strings and annotations may run over
local host = { "dictum", "omp", "lasso_shoot", "mod_update", "ksvd_step", "bp_infer", "ssvm_step", "show", "plot" }
files["examples"] = { read_globals = host }
files["tests"] = { read_globals = host }
files["tests/unit"] = { read_globals = { "faults" } }
files["tests/spec"] = { std = "+busted" }
-- A variable that is only there to be closed counts as used.
ignore = { "211/_.*" }
