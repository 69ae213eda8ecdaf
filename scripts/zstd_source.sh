#!/usr/bin/env bash
# Unpacks the distribution's source of Zstandard as FOLDER/source, for the targets that it has no binary package for.
# apt keeps its state in FOLDER too, so this needs no root and leaves the machine's own lists alone.
set -euo pipefail
shopt -s nullglob

folder=$(realpath -m "${1:?usage: scripts/zstd_source.sh FOLDER}")
[[ ! -d $folder/source ]] || exit 0
if ! command -v apt-get >/dev/null; then
    echo "There is no apt here. Unpack the source of Zstandard 1.5 as $folder/source, and try again." >&2
    exit 1
fi

state=$folder/apt
rm -rf "$state"
mkdir -p "$state"/{lists/partial,cache,parts,download,unpacked}
for file in /etc/apt/sources.list /etc/apt/sources.list.d/{debian,ubuntu,official}*.{list,sources}; do
    [[ -f $file ]] || continue
    sed -E '/^deb-src\s/d; s/^deb\s/deb-src /; s/^Types:.*/Types: deb-src/' "$file" >"$state/parts/${file##*/}"
done
private=(-o Dir::Etc::SourceList=/dev/null -o "Dir::Etc::SourceParts=$state/parts" -o "Dir::State::Lists=$state/lists"
    -o "Dir::Cache=$state/cache" -o "APT::Sandbox::User=$(id -un)")
echo "Fetching the source of Zstandard into $folder" >&2
# One broken source fails the update, but another may have the package.
apt-get "${private[@]}" update -qq || true

# A mirror may list a version whose files it lacks.
cd "$state/download"
for version in $(apt-cache "${private[@]}" showsrc --only-source libzstd | sed -n 's/^Version: //p'); do
    if apt-get "${private[@]}" source -qq --download-only --only-source "libzstd=$version" >>../log 2>&1; then
        tar -xf libzstd_"${version%-*}".orig.tar.?z -C ../unpacked --strip-components=1
        mv ../unpacked "$folder/source"
        exit 0
    fi
done
[[ ! -f ../log ]] || cat ../log >&2
echo "apt gave no source of libzstd. Unpack the source of Zstandard 1.5 as $folder/source, and try again." >&2
exit 1
