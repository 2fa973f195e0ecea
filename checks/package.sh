#!/usr/bin/env bash
# An sdist of the last commit installs with pip alone, and works outside the checkout.
source "$(dirname "$0")/common.sh"

make_sdist "$CACHE/package"
stage "$CACHE/package/user"
CYOPS_OPTIMIZE=0 CFLAGS=-O0 install_with_pip ../cyops-*.tar.gz "${FUZZ_NEEDS[@]}"
RUN=(bin/python)
expect_config 'openmp: True'
run_fuzz 2000
