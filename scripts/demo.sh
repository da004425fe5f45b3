#!/bin/sh
# Profiles xz, which Debian builds without frame pointers, and prints the report.
# Usage: demo.sh EVERPROF
set -eu

everprof=$1
directory=$(dirname "$everprof")
seq 1 500000 >"$directory/demo.txt"

show() {
    echo
    echo "\$ $*"
    "$@"
}

show "$everprof" record -o "$directory/demo.evp" -- xz -6 --force "$directory/demo.txt"
show "$everprof" report "$directory/demo.evp" --limit 10
show "$everprof" report "$directory/demo.evp" --tree --limit 20
