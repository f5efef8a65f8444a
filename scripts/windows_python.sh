#!/usr/bin/env bash
# Puts a Windows Python with this checkout in DIR, for tests/windows: scripts/windows_python.sh DIR
# It needs conda-forge, and Debian's wine, wine64 and binutils-mingw-w64-x86-64.
set -euo pipefail
cd "$(dirname "$0")/.."
folder="$1"

if [ ! -e "$folder/bcryptprimitives.dll" ]; then
    # Python 3.12 crashes under Wine 8.
    CONDA_SUBDIR=win-64 "$(command -v micromamba || command -v mamba || command -v conda)" \
        create -q -y -p "$folder" -c conda-forge python=3.11 </dev/null
    # Code built with Rust wants this library, which Wine 8 lacks. Another has the same function.
    printf 'EXPORTS\nProcessPrng = advapi32.SystemFunction036\n' >"$folder/forward.def"
    x86_64-w64-mingw32-ld --shared -e 0 -o "$folder/bcryptprimitives.dll" "$folder/forward.def"
fi
uv pip install -q --target "$folder/Lib/site-packages" --python-platform windows \
    --python-version 3.11 --only-binary :all: -c constraints.txt -r pyproject.toml --extra conformance
uv pip install -q --target "$folder/Lib/site-packages" --no-deps --reinstall .
