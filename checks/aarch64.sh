#!/usr/bin/env bash
# The NEON and baseline tiers of an aarch64 build, under qemu-user.
source "$(dirname "$0")/debian.sh"

need qemu-aarch64 qemu-user
need aarch64-linux-gnu-gcc gcc-aarch64-linux-gnu
use_default_environment
SYSTEM_PACKAGES=(libpython3-dev libgomp1)
use_system arm64 aarch64 "${FUZZ_NEEDS[@]}"
CPPFLAGS="-idirafter $SYSTEM/usr/include" build_for aarch64-linux-gnu-gcc \
    "$SYSTEM/usr/include/python$VERSION" "$SYSTEM/usr/lib/python3/dist-packages" aarch64
enter_build
# A plain ARMv8.0 core, so that an instruction from any later extension is an error.
RUN=(qemu-aarch64 -cpu cortex-a53 -L "$SYSTEM" "$SYSTEM/usr/bin/python3")
run_fuzz 2000 neon baseline
