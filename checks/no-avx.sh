#!/usr/bin/env bash
# An ordinary x86-64 build on old CPUs, under qemu-user.
source "$(dirname "$0")/debian.sh"

need qemu-x86_64 qemu-user
build_for_x86_64
python_on() {
    qemu-x86_64 -cpu "$1" -L "$SYSTEM" "$SYSTEM/usr/bin/python3" "${@:2}"
}

# A Core 2 has no AVX, SSE4 or POPCNT. The other has AVX, as Sandy Bridge does, but no AVX2.
for cpu in Conroe Westmere,+xsave,+avx; do
    expect_config 'simd_available: baseline' python_on $cpu
done
if message=$(CYOPS_SIMD=avx2 python_on Conroe -c 'import cyops' 2>&1); then
    fail "CYOPS_SIMD=avx2 was accepted on a CPU without AVX2"
fi
grep 'ImportError: .*CYOPS_SIMD=avx2.*cannot run' <<< "$message" || fail "unclear error: $message"
python_on Conroe -m checks.exercise --cases "${CASES:-3000}" baseline
