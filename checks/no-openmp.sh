#!/usr/bin/env bash
# The suite, built without threads.
source "$(dirname "$0")/common.sh"

use_environment default "$PYTHON"
CYOPS_OPENMP=off build_copy no-openmp
expect_config 'openmp: False'
run_suite
