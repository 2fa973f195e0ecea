#!/usr/bin/env bash
# The suite, on Python 3.14 with the newest NumPy.
source "$(dirname "$0")/common.sh"

build_quickly
python=$(find_python 3.14)
use_environment newest "$python" "${BUILD_NEEDS[@]}" "${SUITE_NEEDS[@]}"
uv pip install --python "$(command -v python)" --upgrade-package numpy numpy
build newest
enter_build
run_fuzz 3000
run_suite -n auto
