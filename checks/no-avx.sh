#!/usr/bin/env bash
# The Linux wheel on old x86-64 CPUs, under qemu-user.
source "$(dirname "$0")/wheels.sh"

need qemu-x86_64 qemu-user
build_wheel
enter_bare_system
# Left to choose, the OpenBLAS in NumPy can take code that an emulated Core 2 lacks.
export OPENBLAS_CORETYPE=Prescott
# The first has AVX, as Sandy Bridge does, but no AVX2. A Core 2 has no AVX, SSE4 or POPCNT.
for cpu in Westmere,+xsave,+avx Conroe; do
    RUN=(qemu-x86_64 -cpu "$cpu" -L "$SYSTEM" "$SYSTEM/usr/bin/python3")
    expect_config 'simd_available: baseline'
done
if message=$(CYOPS_SIMD=avx2 "${RUN[@]}" -c 'import cyops' 2>&1); then
    fail "CYOPS_SIMD=avx2 was accepted on a CPU without AVX2"
fi
grep 'ImportError: .*CYOPS_SIMD=avx2.*cannot run' <<< "$message" || fail "unclear error: $message"
run_fuzz 1000 baseline
