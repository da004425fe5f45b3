#!/bin/sh
# Checks the format and lints every language in the project.
# Usage: lint.sh BUILD_DIRECTORY
set -eu

build=$1
python=${PYTHON:-/usr/bin/python3}

files() {
    git ls-files --cached --others --exclude-standard "$@"
}

tidy() {
    xargs -P "$(nproc)" -I FILE clang-tidy --quiet FILE "$@" >"$build/tidy.log" 2>&1 || {
        grep -v 'warnings\? generated' "$build/tidy.log"
        exit 1
    }
}

echo "clang-format"
files '*.c' '*.h' '*.cpp' | xargs clang-format --dry-run --Werror
echo "layers"
"$python" scripts/check_layers.py
echo "shellcheck"
files '*.sh' .ci/run | xargs shellcheck
echo "flake8"
"$python" -m flake8 .
echo "mypy"
"$python" -m mypy --cache-dir "$build/mypy" bench scripts
echo "clang-tidy"
files '*.c' | grep -v -e /aarch64/ -e /x86_64/ | tidy -p "$build"
for processor in x86_64 aarch64; do
    files "src/*/$processor/*.c" |
        tidy -- --target="$processor-linux-gnu" -isystem "/usr/$processor-linux-gnu/include" \
            -std=gnu11 -D_GNU_SOURCE -Isrc
done
