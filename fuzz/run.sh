#!/bin/sh
# Runs fuzz targets side by side, and fails if any finds something.
# Usage: run.sh BUILD_DIRECTORY SECONDS [TARGET...]
set -eu

build=$1
seconds=$2
shift 2
targets=${*:-$(basename -s _fuzz.c fuzz/*_fuzz.c)}

"${PYTHON:-python3}" fuzz/seeds.py "$build/corpus"
runs=
for target in $targets; do
    mkdir -p "$build/corpus/$target"
    "$build/fuzz/${target}_fuzz" -max_total_time="$seconds" -timeout=60 -max_len=81920 \
        -artifact_prefix="$build/$target-" "$build/corpus/$target" >"$build/$target.log" 2>&1 &
    runs="$runs $target:$!"
done

status=0
for run in $runs; do
    target=${run%:*}
    if wait "${run#*:}"; then
        echo "$target: $(grep '^Done' "$build/$target.log")"
    else
        echo "$target: FAILED; see $build/$target.log"
        status=1
    fi
done
exit $status
