#!/usr/bin/env bash
# A fuzz slice with every index checked. A failed check ends the process.
source "$(dirname "$0")/common.sh"

use_environment fuzz "$PYTHON" "${BUILD_NEEDS[@]}" "${FUZZ_NEEDS[@]}"
CYOPS_CHECKS=1 CFLAGS="-Og -g0" build bounds
enter_build
python -c 'from cyops._kernels.engine import teams; assert teams.is_checked'
run_fuzz 10000
