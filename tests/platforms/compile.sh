#!/usr/bin/env bash
# Compiles for the systems on which nothing can be run here, with zig and with warnings as errors. `make check-ports`
# installs the tools, puts zig and a Python with cffi on the path, and runs this.
set -euo pipefail
cd "$(dirname "$0")/../.."

out=$PWD/build/ports
headers=$out/include
jobs=${JOBS:-$(getconf _NPROCESSORS_ONLN)}

# quietly COMMAND...: shows the output only if the command fails.
quietly() { "$@" >"$out/log" 2>&1 || { grep -v '^\[' "$out/log" >&2 && return 1; }; }

# The libraries' headers are the same everywhere. A copy keeps the rest of the host's out of the build.
copy_headers() {
    cp -pRL /usr/include/{xxhash.h,dragonbox-*/dragonbox,fast_float,utf8cpp/utf8,zstd*.h,lua5.4/*.h,microhttpd.h} \
        "/usr/include/$(cc -print-multiarch)/lua5.4-deb-multiarch.h" "$headers"
    cp -pRL "$(python -c 'import sysconfig; print(sysconfig.get_path("include"))')"/. "$headers/python"
    cp -p tests/platforms/pyconfig.h "$headers/python"
}

# list_exports LIBRARY: Apple's linker takes a list of names for a library, so none has to be built. Reads the names.
list_exports() {
    printf '%s\n' '--- !tapi-tbd' 'tbd-version: 4' 'targets: [arm64-macos]' "install-name: /usr/lib/lib$1.dylib" \
        'exports:' '  - targets: [arm64-macos]' "    symbols: [$(sed 's/^/_/' | paste -sd ,)]" ... >"$out/lib/lib$1.tbd"
}

build_for_macos() {
    local library
    for library in zstd lua5.4 microhttpd; do
        nm -D --defined-only --without-symbol-versions "$(cc -print-file-name=lib$library.so)" |
            awk '$2 != "A" { print $3 }' | list_exports $library
    done
    printf '%s\n' iconv iconv_open iconv_close | list_exports iconv
    quietly cmake -S . -B "$out/macos" -G Ninja --toolchain "$PWD/cmake/toolchains/macos.cmake" \
        -D{XXHASH,DRAGONBOX,FAST_FLOAT,UTF8CPP,ZSTD,LUA,MICROHTTPD}_INCLUDE_DIR="$headers" \
        -DZSTD_LIBRARY="$out/lib/libzstd.tbd" -DLUA_LIBRARY="$out/lib/liblua5.4.tbd" \
        -DMICROHTTPD_LIBRARY="$out/lib/libmicrohttpd.tbd" -DCMAKE_{EXE,SHARED,MODULE}_LINKER_FLAGS="-L'$out/lib'" \
        -DPython3_EXECUTABLE="$(command -v python)" -DPython3_INCLUDE_DIR="$headers/python" -DCMAKE_C_FLAGS_RELEASE=-O0 \
        -DTICKWORK_{WERROR,PYTHON}=ON -DTICKWORK_INSPECTOR=REQUIRED -DTICKWORK_INSTALL=OFF
    quietly cmake --build "$out/macos" --parallel "$jobs" -- -k0
}

# compile TARGET FLAG...: reads the names of the sources.
compile() {
    quietly xargs -n 1 -P "$jobs" zig cc -target "$1" -std=c17 -O0 -g0 -fno-sanitize=undefined -Wall -Wextra -Werror \
        -Iinclude -isystem "$headers" "${@:2}" -c -o "$out/unused.o"
}

mkdir -p "$headers/python" "$out/lib"
copy_headers
build_for_macos
echo "macOS, arm64: the libraries, the Lua module, the inspector, the command and the Python package link"
printf '%s\n' src/base/{isa,hash_avx2,kernels_x86}.c | compile x86_64-macos -Isrc -mcpu=x86_64_v4
echo "macOS, x86-64: the sources that differ compile"
printf '%s\n' bindings/lua/*.c scenario/*.c bindings/python/native/*.c |
    compile x86_64-windows-gnu -I{cli,models,scenario} -I"$out"/macos/{scenario,bindings/lua} -isystem "$headers/python"
echo "Windows, x86-64: the Lua module, the scenarios and the Python package's own sources compile"
