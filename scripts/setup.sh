#!/usr/bin/env bash
# Installs what is missing for one level of work: library, command, game, tests, checks or linters. Each level includes
# those before it; platforms includes only library. Only Debian and Ubuntu get system packages installed; elsewhere they
# are named. python3.N and zig only make an environment with that program. SETUP=no skips all of this.
set -euo pipefail
cd "$(dirname "$0")/.."

level=${1:?usage: scripts/setup.sh library|command|game|tests|checks|linters|platforms|python3.N|zig}
[[ ${SETUP:-} != no ]] || exit 0

# The level, a command that the package provides (or -), and its Debian name or alternatives. The sources are formatted
# with version 14 of the clang tools. Before 14.0.6, as in Ubuntu 22.04, clang's runtimes were in its common package.
readonly PACKAGES='
library cc gcc
library c++ g++
library - libc6-dev
library cmake cmake
library - libxxhash-dev
library - libzstd-dev
library - libdragonbox-dev
library - libfast-float-dev
library - libutfcpp-dev
command pkg-config pkg-config|pkgconf
command - liblua5.4-dev
game - libsdl2-dev
tests ccache ccache
tests ninja ninja-build
tests git git
tests python3 python3
tests - python3-dev
tests - python3-venv
tests dot graphviz
tests lua5.4 lua5.4
tests - libcmocka-dev
tests - libopenmpi-dev
tests mpirun openmpi-bin
tests abidiff abigail-tools
checks clang clang
checks - libclang-common-14-dev(<<1:14.0.6)|libclang-rt-dev
checks luarocks luarocks
checks - dpkg-dev
checks file file
checks Xvfb xvfb
checks xdotool xdotool
linters clang-format clang-format-14|clang-format
linters clang-tidy clang-tidy-14|clang-tidy
linters luacheck lua-check
linters shellcheck shellcheck
platforms clang clang
platforms clang-tidy clang-tidy-14|clang-tidy
platforms ninja ninja-build
platforms xz xz-utils
platforms aarch64-linux-gnu-g++ g++-aarch64-linux-gnu
platforms - libc6-dev-arm64-cross
platforms qemu-aarch64 qemu-user
platforms x86_64-w64-mingw32-g++-win32 g++-mingw-w64-x86-64-win32
platforms wine wine
platforms - wine64
platforms node nodejs
platforms emcc emscripten'
# What builds, tests and lints the Python package: pip's name, and conda-forge's if that differs. mypy checks against
# Python 3.10, which cannot parse the stubs of a NumPy that needs 3.12.
readonly PYTHON_PACKAGES='
pip>=23.1
cffi>=1.17
numpy>=2,<2.5
scikit-build-core>=0.11
auditwheel>=6.6
patchelf>=0.17
wheel
pytest>=8
pyarrow>=16
pandas>=2.2
polars>=1.3
duckdb>=1.1 python-duckdb>=1.1
dask dask-core
distributed
SALib salib
matplotlib matplotlib-base
tqdm
numba
networkx
scipy
mesa>=3.3,<3.4
ipykernel
jupyter_client
ruff==0.16.* ruff=0.16
mypy==2.3.* mypy=2.3
types-cffi'
# What the package's own tests need, under the oldest and the newest Python.
readonly OTHER_PYTHON_PACKAGES='
cffi>=1.17
numpy>=2
pytest>=8
pyarrow>=16
pandas>=2.2
polars>=1.3
dask dask-core
tqdm
numba'
# What compiles the package for other systems.
readonly ZIG_PACKAGES='
cffi>=1.17
ziglang==0.15.* zig=0.15'

readonly NPM_QUIETLY=(--ignore-scripts --no-audit --no-fund --loglevel=error --fetch-retries=0 --fetch-timeout=20000)

has() { command -v "$1" >/dev/null; }
is_debian() { has apt-get && has dpkg-query; }

# Prints the command and the package of each row up to the end of the level.
wanted() {
    awk -v level="$level" 'level == "platforms" && $1 != level && $1 != "library" { next }
        NF { if (seen && $1 != level) exit; seen = seen || $1 == level; print $2, $3 }' <<<"$PACKAGES"
}

# Reads rows as `wanted` prints them.
install_debian_packages() {
    local installed package missing=() as_root=()
    installed=$(dpkg-query --show --showformat '${db:Status-Status} ${Package}\n' | sed -n 's/^installed //p')
    while read -r _ package; do
        grep -Fqx "${package//|/$'\n'}" <<<"$installed" || missing+=("$package")
    done
    ((${#missing[@]})) || return 0

    if ((EUID != 0)); then
        if ! has sudo; then
            echo "Packages are missing, and there is no sudo. As root: apt-get satisfy ${missing[*]@Q}" >&2
            echo "If you have them from elsewhere, add SETUP=no to the make command." >&2
            return 1
        fi
        as_root=(sudo)
    fi
    echo "Installing ${missing[*]} (SETUP=no skips this)" >&2
    # One broken third-party source fails the update, but need not stop the installation.
    "${as_root[@]}" apt-get update -qq || true
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get satisfy -qq --no-install-recommends "${missing[@]}"
}

# Libraries can be anywhere on other systems, so only a missing command stops the build here; CMake finds the rest.
name_packages() {
    local command package names=() missing=()
    while read -r command package; do
        names+=("${package##*|}")
        [[ $command == - ]] || has "$command" || missing+=("$command")
    done < <(wanted)
    echo "This needs your system's versions of these Debian packages: ${names[*]}" >&2
    if ((${#missing[@]})); then
        echo "Not found: ${missing[*]}. docs/project/building.md has the package names for other systems." >&2
        exit 1
    fi
}

# The inspector is optional, so nothing here fails. npm's own record of what it installed shows whether uPlot is current.
install_for_inspector() {
    local packages=('- libmicrohttpd-dev') current=false
    [[ -d node_modules/uplot && ! package-lock.json -nt node_modules/.package-lock.json ]] && current=true
    $current || has npm || packages+=('npm npm')
    if is_debian && ! printf '%s\n' "${packages[@]}" | install_debian_packages; then
        echo "Going on without those: only the inspector needs them" >&2
    fi
    $current && return
    # `install` rather than `ci` where the tools for developing the page are there, since `ci` would remove them.
    if has npm && [[ -d node_modules/typescript ]]; then npm install --no-save "${NPM_QUIETLY[@]}" >&2 && return
    elif has npm; then npm ci --omit=dev "${NPM_QUIETLY[@]}" >&2 && return; fi
    echo "npm could not install uPlot, so this builds without the inspector" >&2
}

# What lints the inspector's page and drives it in a browser. These often come from outside Debian, so a command will do.
install_for_page_checks() {
    local packages=()
    has node || packages+=('node nodejs')
    has npm || packages+=('npm npm')
    if [[ $level == checks && -z ${TICKWORK_CHROMIUM:-} ]] && ! has chromium && ! has chromium-browser && ! has google-chrome; then
        packages+=('chromium chromium|chromium-browser')
    fi
    if ((${#packages[@]})); then
        is_debian || { echo "Not found: ${packages[*]%% *}. See docs/project/building.md." >&2 && exit 1; }
        printf '%s\n' "${packages[@]}" | install_debian_packages
    fi
    [[ -d node_modules/typescript ]] || npm ci --include=dev "${NPM_QUIETLY[@]}" >&2
}

# make_python_environment FOLDER VERSION INTERPRETER PACKAGES: pip uses the interpreter, and micromamba the version.
make_python_environment() {
    [[ $(cat "$1/versions" 2>/dev/null) != "$4" ]] || return 0
    local for_pip for_conda
    mapfile -t for_pip < <(awk 'NF { print $1 }' <<<"$4")
    mapfile -t for_conda < <(awk 'NF { print $NF }' <<<"$4")
    echo "Installing into $1: ${for_pip[*]}" >&2
    rm -rf "$1"
    if ! { has micromamba && micromamba create -qy -p "$PWD/$1" -c conda-forge "python=$2" "${for_conda[@]}"; }; then
        if has micromamba; then echo "micromamba could not install them, so this tries pip" >&2; fi
        has "$3" || { echo "Not found: $3. Install it, or micromamba, which can fetch it." >&2 && exit 1; }
        "$3" -m venv --clear "$1"
        "$1/bin/python" -m pip install --quiet "${for_pip[@]}"
    fi
    echo "$4" >"$1/versions"
}

if [[ $level == python3.* ]]; then
    make_python_environment ".tools-$level" "${level#python}" "$level" "$OTHER_PYTHON_PACKAGES"
    exit
fi
if [[ $level == zig ]]; then
    make_python_environment .tools-zig 3.11 python3 "$ZIG_PACKAGES"
    # pip's package keeps the program in its own folder.
    [[ -e .tools-zig/bin/zig ]] || ln -s "$PWD"/.tools-zig/lib/python3*/site-packages/ziglang/zig .tools-zig/bin
    exit
fi
if is_debian; then wanted | install_debian_packages; else name_packages; fi
if [[ $level != library && $level != platforms ]]; then install_for_inspector; fi
if [[ $level == checks || $level == linters ]]; then install_for_page_checks; fi
if [[ $level == tests || $level == checks || $level == linters ]]; then
    make_python_environment .tools 3.11 python3 "$PYTHON_PACKAGES"
fi
