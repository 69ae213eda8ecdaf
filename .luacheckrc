std = "lua54"
max_line_length = 120
files["tests/lua"] = { read_globals = { "with_allocations" } }
