#!/usr/bin/env bash
# Other projects' own tests, fused, and followed into those projects' functions. ARGS names the projects.
source "$(dirname "$0")/common.sh"

use_environment suites "$PYTHON" "${BUILD_NEEDS[@]}" astropy colour-science scikit-learn scipy \
    hypothesis mpmath pytest pytest-astropy threadpoolctl xxhash
build suites
enter_build
# shellcheck disable=SC2086 # the names are separate words
python -m checks.suites ${ARGS:-}
