#!/usr/bin/env bash
# pip builds an sdist on Windows, under Wine, with the GCC that setup.py tells users to install.
source "$(dirname "$0")/wine.sh"

use_windows windows-source gcc pip "${BUILD_NEEDS[@]}" "${FUZZ_NEEDS[@]}"
make_sdist "$CACHE/windows-source"
stage "$CACHE/windows-source/user"
CYOPS_OPTIMIZE=0 windows_python -m pip install --quiet --no-index --no-build-isolation --no-deps \
    --target . ../cyops-*.tar.gz
expect_config 'openmp: True'
windows_python -m checks.threads
run_fuzz 1000
