#!/usr/bin/env bash
# The GitHub workflow, cibuildwheel's settings and these scripts are well formed. Nothing is built.
source "$(dirname "$0")/common.sh"

from_conda linters linux-64 actionlint shellcheck
use_environment cibuildwheel "$PYTHON" 'cibuildwheel>=4.2,<5'
PATH=$CONDA/bin:$PATH
cd "$ROOT"
actionlint
shellcheck --shell bash --external-sources --source-path checks --severity warning .ci/run checks/*.sh
for platform in linux macos windows; do
    cibuildwheel --platform $platform --print-build-identifiers | xargs
done
