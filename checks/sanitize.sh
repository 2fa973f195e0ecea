#!/usr/bin/env bash
# The suite and a fuzz slice under AddressSanitizer and UBSan, with every index checked.
source "$(dirname "$0")/common.sh"

need gcc gcc
need "$(gcc -print-file-name=libasan.so)" "libgcc-$(gcc -dumpversion)-dev"
use_default_environment

# Python's own flags make signed overflow wrap, which would hide it from UBSan.
CC="gcc -fsanitize=address,undefined -fno-sanitize-recover=all" CYOPS_CHECKS=1 \
    CFLAGS="-fno-wrapv -fstrict-overflow -Og -g1" build sanitize
enter_build
for hook in __asan_report_load __ubsan_handle_add_overflow_abort; do
    grep -q $hook cyops/_kernels/leaves/*_baseline.*so || fail "the build never calls $hook"
done

# ASan must come first, and can intercept C++ exceptions only if their runtime is loaded with it.
LD_PRELOAD="$(gcc -print-file-name=libasan.so) $(gcc -print-file-name=libstdc++.so.6)"
# Python frees little at exit, so leaks are left to tests/safety/test_leaks.py.
export LD_PRELOAD ASAN_OPTIONS=detect_leaks=0:allocator_may_return_null=1:malloc_context_size=2
export UBSAN_OPTIONS=print_stacktrace=1 PYTHONMALLOC=malloc
run_fuzz 20000
# Capturing file descriptors would swallow the report of a process that a check ends.
run_suite -n auto --capture=sys
