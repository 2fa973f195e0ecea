#!/usr/bin/env bash
# The NEON and baseline tiers of an aarch64 build, under qemu-user.
source "$(dirname "$0")/debian.sh"

need qemu-aarch64 qemu-user
build_for_system arm64 aarch64 numpy ml_dtypes
# A plain ARMv8.0 core, so that an instruction from any later extension is an error.
python=(qemu-aarch64 -cpu cortex-a53 -L "$SYSTEM" "$SYSTEM/usr/bin/python3")
expect_config 'simd: neon' "${python[@]}"
"${python[@]}" -m checks.exercise --cases "${CASES:-6000}" neon baseline
