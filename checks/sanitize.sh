#!/usr/bin/env bash
# The suite and a fuzz slice under AddressSanitizer and UBSan, with Cython's bounds checks on.
source "$(dirname "$0")/common.sh"

need gcc gcc
need "$(gcc -print-file-name=libasan.so)" "libgcc-$(gcc -dumpversion)-dev"
use_environment default "$PYTHON"

export CC="gcc -fsanitize=address,undefined -fno-sanitize-recover=all" CYOPS_CHECKS=1
# Python's own flags make signed overflow wrap, which would hide it from UBSan.
export CFLAGS="-fno-wrapv -fstrict-overflow -O1 -g1"
build_copy sanitize
for hook in __asan_report_load __ubsan_handle_add_overflow_abort; do
    grep -q $hook cyops/_kernels/tier_baseline.*so || fail "the build never calls $hook"
done

# ASan must come first, and can intercept C++ exceptions only if their runtime is loaded with it.
LD_PRELOAD="$(gcc -print-file-name=libasan.so) $(gcc -print-file-name=libstdc++.so.6)"
# Python frees little at exit, so leaks are left to tests/safety/test_leaks.py.
export LD_PRELOAD ASAN_OPTIONS=detect_leaks=0:allocator_may_return_null=1:malloc_context_size=2
export UBSAN_OPTIONS=print_stacktrace=1 PYTHONMALLOC=malloc
# Capturing file descriptors would swallow the report of a process that a sanitizer ends.
run_suite --capture=sys
python -m tests.fuzz --cases "${CASES:-20000}"
