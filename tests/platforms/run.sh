#!/usr/bin/env bash
# Builds same_bits.c for each platform, checks the golden hashes there, and has each resume the saves of all.
# `make test-platforms` installs the tools and runs this. An argument picks platforms by a regular expression.
set -euo pipefail
cd "$(dirname "$0")/../.."

root=$PWD
out=$root/build/platforms
jobs=${JOBS:-$(getconf _NPROCESSORS_ONLN)}
readonly ALL=(gcc-O0 gcc-O3 clang-O0 clang-O3 plain-O1 aarch64-O3 windows-O0 windows-O3 wasm-O2)
mapfile -t platforms < <(printf '%s\n' "${ALL[@]}" | grep -E -- "${1:-.}")
((${#platforms[@]})) || { echo "No platform matches '$1'. There are: ${ALL[*]}" >&2 && exit 2; }

# Without the overrides a new prefix would download Mono and Gecko, and add to the desktop's menus.
export WINEPREFIX=$out/wine WINEDEBUG=-all WINEDLLOVERRIDES='mscoree,mshtml,winemenubuilder.exe=d'
stop_wine() { wineserver --kill || true; wineserver --wait; } # this prefix's server alone

# Debian's Emscripten needs Debian's Node modules, where a Node from elsewhere does not look.
export NODE_PATH=${NODE_PATH:+$NODE_PATH:}/usr/share/nodejs

# quietly LOG COMMAND...: shows the output only if the command fails.
quietly() { "${@:2}" >"$1" 2>&1 || { cat "$1" >&2 && return 1; }; }

# build_zstd TARGET CC AR: at -O1, since only its results matter here.
build_zstd() {
    local folder=$out/zstd/$1
    [[ ! -f $folder/libzstd.a ]] || return 0
    scripts/zstd_source.sh "$out/zstd"
    mkdir -p "$folder"
    # shellcheck disable=SC2086 # CC may have flags
    (cd "$folder" && printf '%s\0' ../source/lib/{common,compress,decompress}/*.c |
        xargs -0 -n 4 -P "$jobs" $2 -O1 -DZSTD_DISABLE_ASM -c && "$3" rcs partial.a ./*.o && mv partial.a libzstd.a)
}

build() {
    local target=${1%-*} flags=-${1##*-} configure=(cmake) options=()
    case $target in
    gcc | clang) options=(-DCMAKE_C_COMPILER="$target") ;;
    plain) # takes the paths for compilers without GNU extensions
        options=(-DCMAKE_C_COMPILER=clang)
        flags+=' -fgnuc-version=0 -DXXH_VECTOR=0 -Wno-literal-range -U__OPTIMIZE__' # the rest: for xxHash and glibc
        ;;
    aarch64) build_zstd aarch64 'aarch64-linux-gnu-gcc -fPIC' aarch64-linux-gnu-ar ;;
    windows) build_zstd windows x86_64-w64-mingw32-gcc-win32 x86_64-w64-mingw32-ar ;;
    wasm)
        build_zstd wasm 'emcc -pthread' emar
        configure=(emcmake cmake)
        flags+=' -pthread'
        ;;
    esac
    [[ ! -f cmake/toolchains/$target.cmake ]] || options+=(--toolchain "$root/cmake/toolchains/$target.cmake")
    if [[ -d $out/zstd/$target ]]; then
        # These libraries are only headers. A copy keeps the rest of the host's headers out of a cross build.
        mkdir -p "$out/include"
        cp -pRL /usr/include/{xxhash.h,dragonbox-*/dragonbox,fast_float,utf8cpp/utf8} "$out/include"
        options+=(-D{XXHASH,DRAGONBOX,FAST_FLOAT,UTF8CPP}_INCLUDE_DIR="$out/include" -DZSTD_INCLUDE_DIR="$out/zstd/source/lib"
            -DZSTD_LIBRARY="$out/zstd/$target/libzstd.a")
    fi
    [[ $1 != windows-O3 ]] || options+=(-DTICKWORK_PLATFORM_LIBRARY=tickwork_shared)
    quietly "$out/$1.log" "${configure[@]}" -S . -B "$out/$1" -G Ninja "${options[@]}" -DCMAKE_BUILD_TYPE=Release \
        -DCMAKE_C_FLAGS_RELEASE="$flags" -DTICKWORK_{WERROR,PLATFORM_TEST}=ON -DTICKWORK_{CLI,TESTS,INSPECTOR}=OFF
    quietly "$out/$1.log" cmake --build "$out/$1" --parallel "$jobs" --target same_bits
}

# run PLATFORM ARGUMENT...
run() {
    local program=$out/$1/same_bits command
    case $1 in
    aarch64-*) command=(qemu-aarch64 -L /usr/aarch64-linux-gnu "$program") ;;
    windows-*) command=(env -u DISPLAY -u WAYLAND_DISPLAY LC_ALL=C.UTF-8 wine "$program.exe") ;;
    wasm-*)
        command=(node "$program.js")
        # Emscripten 3.1.6 gives a file's path to fetch, if there is one.
        if node --no-experimental-fetch -e '' 2>/dev/null; then command=(node --no-experimental-fetch "$program.js"); fi
        ;;
    *) command=("$program") ;;
    esac
    (cd "$files" && timeout 900 "${command[@]}" "${@:2}")
}

# A DLL with nothing marked would export everything, and link just as well.
check_exports() {
    local exported declared
    exported=$(x86_64-w64-mingw32-objdump -p "$out/$1"/libtickwork*.dll |
        sed -nE '/Ordinal\/Name Pointer/,/^$/ s/^\s+\[.*\s(\w+)$/\1/p' | sort)
    declared=$(find include/tickwork -name '*.h' ! -name 'lua*' ! -name inspector.h ! -name mpi.h \
        -printf '#include "%p"\n' |
        cc -E -P -xc - | tr '\n' ' ' | grep -oP 'visibility\("default"\)\)\)[^;(]*?\b\Ktw_\w+(?=\s*\()' | sort -u)
    diff <(echo "$declared") <(echo "$exported") || { echo "$1: the DLL does not export just the API" >&2 && return 1; }
}

mkdir -p "$out"
files=$(mktemp -d "$out/files.XXXXXX")
trap 'rm -rf "$files"; [[ ${platforms[*]} != *windows* || ! -d $WINEPREFIX ]] || stop_wine' EXIT
for platform in "${platforms[@]}"; do
    build "$platform"
    [[ $platform != windows-O3 ]] || check_exports "$platform"
    run "$platform" save "$platform"
    [[ -f "$files/$platform.žluťoučký 草.recording" ]] || { echo "$platform: a UTF-8 path was garbled" >&2 && exit 1; }
done
for platform in "${platforms[@]}"; do
    printf '%s: ' "$platform"
    run "$platform" resume "${platforms[@]}"
done
if find "$files" -name '*.tmp*' | grep .; then echo "Those temporary files were left behind" >&2 && exit 1; fi
