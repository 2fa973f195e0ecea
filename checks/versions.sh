#!/usr/bin/env bash
# A fuzz slice, and the tests of fuse and lazy, on each Python and NumPy between the oldest and the newest.
source "$(dirname "$0")/common.sh"

build_quickly
TOOLS=(coverage 'dask[array,dataframe]' dill ipython joblib line_profiler)
# check PYTHON_VERSION NUMPY_VERSION... builds once, as for a wheel, and runs on each NumPy.
check() {
    local python numpy
    python=$(find_python "$1")
    use_environment "$1" "$python" "${BUILD_NEEDS[@]}"
    build "$1"
    enter_build
    for numpy in "${@:2}"; do
        use_environment "$1-$numpy" "$python" "numpy==$numpy.*" "${FUZZ_NEEDS[@]}" \
            hypothesis pytest pytest-xdist "${TOOLS[@]}" "$PANDAS"
        expect_config "numpy: $numpy\..*"
        run_fuzz 2000
        run_suite -n auto tests/frontends/fuse tests/frontends/lazy tests/ops/masks
    done
}

PANDAS='pandas==2.2.*' check 3.12 2.1 2.2
PANDAS=pandas check 3.13 2.3 2.4
