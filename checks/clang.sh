#!/usr/bin/env bash
# The suite, built with Clang and LLVM's OpenMP runtime.
source "$(dirname "$0")/common.sh"

need clang clang
clang -fopenmp -fsyntax-only -x c - <<< '#include <omp.h>' ||
    fail "Clang has no OpenMP; install the Debian package libomp-dev"
use_environment default "$PYTHON"
CC=clang build_copy clang
grep -q 'clang version' cyops/_kernels/tier_baseline.*so || fail "Clang did not build the kernels"
run_suite
