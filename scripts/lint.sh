#!/usr/bin/env bash
# `check` runs every linter, and fails at the end if any did. `platforms` does the files that need cross headers, and
# `format` rewrites the sources. Run it through make, which installs the tools and configures build/lint for clang-tidy.
# shellcheck disable=SC2317 # functions are called through lint
set -uo pipefail
cd "$(dirname "$0")/.." || exit

clang_format=$(command -v clang-format-14 || echo clang-format)
clang_tidy=$(command -v clang-tidy-14 || echo clang-tidy)
PATH=$PWD/.tools/bin:$PWD/node_modules/.bin:$PATH
failed=()

# over 'PATTERN...' ARGUMENT...: runs xargs with the files that match, less those that are ignored or deleted.
over() {
    local patterns file
    read -ra patterns <<<"$1"
    git ls-files -z --cached --others --exclude-standard -- "${patterns[@]}" | while IFS= read -rd '' file; do
        if [[ -f $file ]]; then printf '%s\0' "$file"; fi
    done | xargs -0r "${@:2}"
}

lint() {
    echo "lint: $1"
    "${@:2}" || failed+=("$1")
}

# clang-tidy counts the warnings in system headers even when quiet.
without_counts() { sed -E '/^[0-9]+ warnings? generated\.$/d'; }

tidy() {
    local sources='*.c *.cpp :!tests/packages/' peer
    # These compile only where CMake found the peer.
    for peer in bench/contestants/{flecs.c,fluidflow.c,entt.cpp}; do
        grep -q "$peer" build/lint/compile_commands.json || sources+=" :!$peer"
    done
    over "$sources" -n 1 -P "${JOBS:-2}" "$clang_tidy" --quiet -p build/lint 2>&1 | without_counts
}

# tidy_alone FILE FLAG...: for a file that the build for this machine leaves out.
tidy_alone() { "$clang_tidy" --quiet "$1" -- -Iinclude -Isrc "${@:2}" 2>&1 | without_counts; }

maths_constants_are_current() {
    local header=src/base/maths_constants.h
    python3 scripts/derive_maths_constants.py | "$clang_format" --assume-filename=$header | diff $header -
}

case ${1:-} in
check)
    lint clang-format over '*.c *.cpp *.h' "$clang_format" --dry-run --Werror
    lint luacheck over '*.lua *.rockspec' luacheck --quiet
    lint shellcheck over '*.sh .ci/run' shellcheck
    lint "ruff format" ruff format --quiet --diff
    lint "ruff check" ruff check --quiet
    lint mypy over '*.py :!tests/' mypy
    lint prettier over '*.js *.ts *.css *.html' prettier --check --log-level warn
    lint tsc tsc
    lint "maths constants" maths_constants_are_current
    lint "clang-tidy, C++" tidy_alone tests/packages/consumer/first.cpp -std=c++20
    lint clang-tidy tidy
    ;;
platforms)
    for file in src/*/*_windows.c; do
        lint "$file" tidy_alone "$file" -std=c17 --target=x86_64-w64-mingw32 -isystem /usr/x86_64-w64-mingw32/include
    done
    for file in src/*/*_neon.c; do lint "$file" tidy_alone "$file" -std=c17 --target=aarch64-linux-gnu; done
    ;;
format)
    lint clang-format over '*.c *.cpp *.h' "$clang_format" -i
    lint prettier over '*.js *.ts *.css *.html' prettier --write --log-level warn
    lint "ruff imports" ruff check --quiet --select I --fix
    lint "ruff format" ruff format --quiet
    ;;
*)
    echo "usage: scripts/lint.sh check|platforms|format" >&2
    exit 2
    ;;
esac

if ((${#failed[@]})); then
    printf 'lint: %s failed\n' "${failed[@]}" >&2
    exit 1
fi
