#!/usr/bin/env bash
# The repaired Linux wheel works, threads included, with no compiler and no system libgomp.
source "$(dirname "$0")/wheels.sh"

need unshare util-linux
build_wheel
enter_bare_system
found=$(find "$SYSTEM" -path "$SYSTEM/work" -prune -o \( -name 'libgomp*' -o -name 'cc1' \) -print)
[[ -z $found ]] || fail "the system is not bare: $found"
mkdir -p "$SYSTEM/proc"
RUN=(unshare --map-root-user --pid --fork --mount-proc --root "$SYSTEM" --wd /work /usr/bin/python3)
expect_config 'openmp: True'
"${RUN[@]}" -m checks.threads
run_fuzz 3000
