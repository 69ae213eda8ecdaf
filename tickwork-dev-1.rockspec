-- Run `luarocks --lua-version 5.4 make` in this folder. docs/reference/lua.md lists what it needs.
rockspec_format = "3.0"
package = "tickwork"
version = "dev-1"
source = { url = "git+file://." }
description = {
  summary = "A deterministic entity and table engine for large simulations",
  license = "MIT",
}
supported_platforms = { "linux" }
dependencies = { "lua >= 5.4, < 5.5" }
-- CMake finds Dragonbox, fast_float and UTF8-CPP, whose folders differ between systems.
external_dependencies = {
  XXHASH = { header = "xxhash.h" },
  ZSTD = { header = "zstd.h", library = "zstd" },
}
build = {
  type = "command",
  build_command = [[
    cmake -S . -B build/rock -DCMAKE_BUILD_TYPE=Release -DTICKWORK_LUA=ON -DTICKWORK_CLI=OFF -DTICKWORK_TESTS=OFF \
      -DLUA_INCLUDE_DIR="$(LUA_INCDIR)" -DXXHASH_INCLUDE_DIR="$(XXHASH_INCDIR)" -DZSTD_INCLUDE_DIR="$(ZSTD_INCDIR)" \
      -DTICKWORK_INSPECTOR=OFF -DCMAKE_LIBRARY_PATH="$(ZSTD_LIBDIR)" &&
    cmake --build build/rock --target tickwork_lua_module --parallel `nproc`]],
  install = { lib = { tickwork = "build/rock/lua/tickwork.so" } },
  copy_directories = { "bindings/lua/types", "build/rock/notices" },
}
