#!/usr/bin/env bash
# The tests that need PyTorch, which is too large for the `test` extra.
source "$(dirname "$0")/common.sh"

use_environment torch "$PYTHON" torch==2.13.0
build_copy torch
# Without this, a broken install would only skip the tests.
python -c 'import torch'
run_suite tests/safety/test_torch.py
