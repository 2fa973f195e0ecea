#!/usr/bin/env bash
# The suite, on the oldest Python, NumPy and build tools that pyproject.toml allows.
source "$(dirname "$0")/common.sh"

python=$(find_python 3.11)
use_environment oldest "$python" 'numpy==2.0.*' 'Cython==3.1.*' 'setuptools==74.*'
build_copy oldest
expect_config 'numpy: 2\.0\..*'
run_suite
