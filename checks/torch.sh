#!/usr/bin/env bash
# cyops beside PyTorch and threadpoolctl, sharing their OpenMP runtime and with the wheel's own.
source "$(dirname "$0")/wheels.sh"

tests=(tests/safety/test_{torch,thread_count,host}.py)
build_wheel
# pip, unlike uv, follows the user's settings to a build of PyTorch without CUDA.
needs=(torch==2.13.0 "${FUZZ_NEEDS[@]}" hypothesis pytest threadpoolctl)
cached "$CACHE/environments/torch" "$PYTHON ${needs[*]}" install_with_pip "${needs[@]}"
PATH=$CACHE/environments/torch/bin:$PATH
# Without this, a broken install would only skip the tests.
python -c 'import threadpoolctl, torch'
enter_build
run_suite tests/interop/containers -k torch
run_suite "${tests[@]}"
enter_wheel "$CACHE/torch"
run_suite "${tests[@]}"
