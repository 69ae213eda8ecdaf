#!/usr/bin/env bash
# `check` runs every linter, and fails at the end if any did. `format` rewrites the sources instead.
# Run it through `make lint` or `make format`, which install the tools and configure build/lint for clang-tidy.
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

tidy() {
    local sources='*.c' peer
    # These compile only where CMake found the peer.
    for peer in bench/contestants/{flecs,fluidflow}.c; do
        grep -q "$peer" build/lint/compile_commands.json || sources+=" :!$peer"
    done
    # The filter drops the count of warnings in system headers, which clang-tidy prints even when quiet.
    over "$sources" -n 1 -P "${JOBS:-2}" "$clang_tidy" --quiet -p build/lint 2>&1 |
        sed -E '/^[0-9]+ warnings? generated\.$/d'
}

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
    lint clang-tidy tidy
    ;;
format)
    lint clang-format over '*.c *.cpp *.h' "$clang_format" -i
    lint prettier over '*.js *.ts *.css *.html' prettier --write --log-level warn
    lint "ruff imports" ruff check --quiet --select I --fix
    lint "ruff format" ruff format --quiet
    ;;
*)
    echo "usage: scripts/lint.sh check|format" >&2
    exit 2
    ;;
esac

if ((${#failed[@]})); then
    printf 'lint: %s failed\n' "${failed[@]}" >&2
    exit 1
fi
