#!/usr/bin/env bash
# The suite, built without threads.
source "$(dirname "$0")/common.sh"

use_default_environment
build_quickly
CYOPS_OPENMP=off build no-openmp
enter_build
expect_config 'openmp: False'
run_fuzz 3000
run_suite -n auto
