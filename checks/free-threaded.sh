#!/usr/bin/env bash
# Free-threaded Python 3.14: the GIL stays off, and many threads at once get right answers.
source "$(dirname "$0")/common.sh"

build_quickly
python=$(find_python 3.14t)
use_environment free-threaded "$python" "${BUILD_NEEDS[@]}" "${FUZZ_NEEDS[@]}" \
    hypothesis pytest threadpoolctl
build free-threaded
enter_build
python -c 'import sys, cyops; assert not sys._is_gil_enabled(), "cyops turned the GIL on"'
run_fuzz 3000
run_suite "${HOST_TESTS[@]}" tests/frontends/fuse tests/frontends/lazy/test_keeping.py
