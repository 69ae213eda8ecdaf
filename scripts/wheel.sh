#!/usr/bin/env bash
# Builds a wheel in build/dist that needs nothing of a machine but Python and glibc. auditwheel copies the libraries in,
# and their licences come from the Debian packages that they were copied from. `make wheel` runs this.
set -euo pipefail
cd "$(dirname "$0")/.."

python=${1:?usage: scripts/wheel.sh PYTHON}
command -v dpkg-query >/dev/null || { echo "make wheel needs Debian or Ubuntu, for the libraries' licences" >&2 && exit 1; }
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

# quietly COMMAND...: shows the output only if the command fails.
quietly() { "$@" >"$work/log" 2>&1 || { cat "$work/log" >&2 && return 1; }; }

# package_of NAME: auditwheel names its copy of libx.so.1 libx-HASH.so.1, after the start of the original's SHA-256.
package_of() {
    local stem=${1%%.*} package file
    while read -r package file; do
        if [[ $(sha256sum "$file") == "${stem##*-}"* ]]; then echo "${package%:}" && return; fi
    done < <(dpkg-query --search "*/${stem%-*}.${1#*.}")
    echo "$1 is from no Debian package, so its licence is not known" >&2
    return 1
}

# add_licences LIBRARIES LICENCES: both are folders.
add_licences() {
    local library package
    mkdir "$2"
    echo "Each library in tickwork.libs, its licence in this folder, and its source package (apt-get source)." >"$2/SOURCES"
    for library in "$1"/*; do
        package=$(package_of "${library##*/}")
        cp "/usr/share/doc/${package%:*}/copyright" "$2/${package%:*}.copyright"
        dpkg-query --show --showformat "${library##*/} \${Package}.copyright \${source:Package}=\${source:Version}\n" \
            "$package" >>"$2/SOURCES"
    done
    # Debian's notices refer to these for the full texts.
    cp -RL /usr/share/common-licenses "$2"
}

quietly "$python" -m pip wheel --no-deps --no-build-isolation --no-index --wheel-dir "$work/plain" -Cbuild-dir=build/wheel \
    -Ccmake.define.TICKWORK_INSPECTOR=REQUIRED .
PATH=$(dirname "$python"):$PATH
quietly auditwheel repair --wheel-dir "$work/repaired" "$work"/plain/*.whl
quietly "$python" -m wheel unpack --dest "$work/unpacked" "$work"/repaired/*.whl
contents=$(echo "$work"/unpacked/*)
add_licences "$contents/tickwork.libs" "$(echo "$contents"/*.dist-info)/licenses/libraries"
rm -rf build/dist
mkdir -p build/dist
quietly "$python" -m wheel pack --dest-dir build/dist "$contents"
ls build/dist/*.whl
