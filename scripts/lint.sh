#!/usr/bin/env bash
# `all` runs every linter, and fails at the end if any did. `changed` does so for the files that differ from the commit
# $SINCE. `platforms` does the files that need cross headers, and `format` rewrites the sources. Run it through make,
# which installs the tools and configures build/lint for clang-tidy.
# shellcheck disable=SC2317 # functions are called through lint
set -uo pipefail
cd "$(dirname "$0")/.." || exit

clang_format=$(command -v clang-format-14 || echo clang-format)
clang_tidy=$(command -v clang-tidy-14 || echo clang-tidy)
PATH=$PWD/.tools/bin:$PWD/node_modules/.bin:$PATH
failed=()
mode=${1:-}
since=${SINCE:-$(git merge-base HEAD '@{upstream}' 2>/dev/null || echo HEAD)}

# Prints the files that match, less those that are ignored or deleted, and in the mode `changed` those that are not.
files() {
    local patterns file
    read -ra patterns <<<"$1"
    {
        if [[ $mode == changed ]]; then git diff -z --name-only "$since" -- "${patterns[@]}"
        else git ls-files -z -- "${patterns[@]}"; fi
        git ls-files -z --others --exclude-standard -- "${patterns[@]}"
    } | while IFS= read -rd '' file; do
        if [[ -f $file ]]; then printf '%s\0' "$file"; fi
    done
}

# over 'PATTERN...' ARGUMENT...: runs xargs with those files.
over() { files "$1" | xargs -0r "${@:2}"; }

# if_any 'PATTERN...' COMMAND...: for a linter that takes no files.
if_any() { (($(files "$1" | wc -c) == 0)) || "${@:2}"; }

lint() {
    echo "lint: $1"
    "${@:2}" || failed+=("$1")
}

# clang-tidy counts the warnings in system headers even when quiet.
without_counts() { sed -E '/^[0-9]+ warnings? generated\.$/d'; }

tidy() {
    local sources='*.c *.cpp :!tests/packages/' flags=(--quiet -p build/lint) peer
    # These compile only where CMake found the peer.
    for peer in bench/contestants/{flecs.c,fluidflow.c,entt.cpp}; do
        grep -q "$peer" build/lint/compile_commands.json || sources+=" :!$peer"
    done
    # A header is checked through every source that includes it. Those can take minutes, so here it is checked alone.
    [[ $mode != changed ]] || { sources+=' *.h :!include/tickwork/mpi.h' && flags+=(--extra-arg=-Wno-unused-function); }
    over "$sources" -n 1 -P "${JOBS:-2}" "$clang_tidy" "${flags[@]}" 2>&1 | without_counts
}

# tidy_alone FILE FLAG...: for a file that the build for this machine leaves out.
tidy_alone() { "$clang_tidy" --quiet "$1" -- -Iinclude -Isrc "${@:2}" 2>&1 | without_counts; }

# An edit can break the types of a file that did not change.
type_check() { mode=all over '*.py :!tests/' mypy; }

maths_constants_are_current() {
    local header=src/base/maths_constants.h
    python3 scripts/derive_maths_constants.py | "$clang_format" --assume-filename=$header | diff $header -
}

case $mode in
all | changed)
    git rev-parse --quiet --verify "$since^{commit}" >/dev/null || { echo "SINCE=$since is no commit" >&2 && exit 2; }
    lint clang-format over '*.c *.cpp *.h' "$clang_format" --dry-run --Werror
    lint luacheck over '*.lua *.rockspec' luacheck --quiet
    lint shellcheck over '*.sh .ci/run' shellcheck
    lint "ruff format" ruff format --quiet --diff
    lint "ruff check" ruff check --quiet
    lint mypy if_any '*.py *.pyi' type_check
    lint prettier over '*.js *.ts *.css *.html' prettier --check --log-level warn
    lint tsc if_any '*.js *.ts' tsc
    lint "maths constants" if_any '*maths_constants.*' maths_constants_are_current
    lint "clang-tidy, C++" if_any 'tests/packages/*.cpp' tidy_alone tests/packages/consumer/first.cpp -std=c++20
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
    echo "usage: scripts/lint.sh all|changed|platforms|format" >&2
    exit 2
    ;;
esac

if ((${#failed[@]})); then
    printf 'lint: %s failed\n' "${failed[@]}" >&2
    exit 1
fi
