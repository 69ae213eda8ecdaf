#!/bin/sh
# run_under.sh PYTHON BUILD: the package's tests under another interpreter. One build serves all, by the stable ABI.
# Installing is tested once, and so are the tests that need Mesa, SciPy or DuckDB, which do not have every Python.
set -eu
tests=$(cd "$(dirname "$0")/.." && pwd)
build=$(cd "$2" && pwd)
PYTHONPATH=$build/python:$tests/support:$tests/api TICKWORK_BUILD=$build TICKWORK_CACHE=$build/rule_cache \
    CC=${CC:-cc} exec "$1" -B -m pytest -q \
    -p no:cacheprovider "$tests/python" --ignore-glob '*/test_install.py' --ignore-glob '*/test_examples.py' \
    --ignore-glob '*/test_numba.py' --ignore-glob '*/test_scipy.py' \
    --ignore-glob '*/test_network_graphs.py' -k 'not duckdb'
