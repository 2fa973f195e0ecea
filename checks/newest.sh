#!/usr/bin/env bash
# The suite, on Python 3.13 with the newest NumPy.
source "$(dirname "$0")/common.sh"

python=$(find_python 3.13)
use_environment newest "$python"
python -m pip install --quiet --no-compile --upgrade numpy
build_copy newest
run_suite
