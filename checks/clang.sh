#!/usr/bin/env bash
# The suite, built with Clang and LLVM's OpenMP runtime.
source "$(dirname "$0")/common.sh"

need clang clang
clang -fopenmp -fsyntax-only -x c - <<< '#include <omp.h>' ||
    fail "Clang has no OpenMP; install libomp-dev"
use_default_environment
CC=clang build clang
enter_build
grep -q 'clang version' cyops/_kernels/leaves/*_baseline.*so || fail "Clang did not build the kernels"
run_fuzz 3000
run_suite -n auto
