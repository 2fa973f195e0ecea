#!/usr/bin/env bash
# The suite, on the oldest Python, NumPy and build tools that pyproject.toml allows.
source "$(dirname "$0")/common.sh"

build_quickly
python=$(find_python 3.11)
use_environment oldest "$python" 'numpy==2.0.*' 'Cython==3.1.*' 'setuptools==74.*' "${SUITE_NEEDS[@]}"
build oldest
enter_build
expect_config 'numpy: 2\.0\..*'
run_fuzz 3000
run_suite -n auto
