#!/usr/bin/env bash
# A Windows wheel, cross-built with MinGW-w64 and tested under Wine on a Windows CPython.
source "$(dirname "$0")/wine.sh"

compiler=x86_64-w64-mingw32-gcc-posix
need $compiler gcc-mingw-w64-x86-64-posix
use_default_environment
use_windows windows "" "${BUILD_NEEDS[@]}" "${SUITE_NEEDS[@]}"

# Polars, like all Rust, takes random bytes from a library that Wine lacks before version 9.
$compiler -shared -o "$CONDA/bcryptprimitives.dll" -x c - -ladvapi32 << 'END'
unsigned char SystemFunction036(void *bytes, unsigned long n);
int ProcessPrng(void *bytes, unsigned long long n) { return SystemFunction036(bytes, n); }
END

# Dask would wait for ever for a clock as coarse as that of Windows. Wine's is fine-grained.
sed -i 's/^if WINDOWS and .*:/if False:/' "$PACKAGES/distributed/metrics.py"

rm -rf "$CACHE/windows/wheel"
SUFFIX=.cp${VERSION/./}-win_amd64.pyd build_for $compiler "$CONDA/include" "$PACKAGES" windows \
    --library-dirs "$CONDA/libs" --libraries "python${VERSION/./}" \
    bdist_wheel --plat-name win_amd64 --dist-dir "$CACHE/windows/wheel"
mkdir -p "$ROOT/wheelhouse"
cp "$CACHE"/windows/wheel/*.whl "$ROOT/wheelhouse"
stage "$CACHE/windows/run"
python -m zipfile --extract ../wheel/*.whl .

libraries=$(find cyops -name '*.pyd' -exec x86_64-w64-mingw32-objdump -p {} + |
    sed -n 's/.*DLL Name: //p' | LC_ALL=C sort -u | xargs)
[[ $libraries == "KERNEL32.dll msvcrt.dll python${VERSION/./}.dll" ]] ||
    fail "the wheel needs $libraries"

message=$(windows_python setup.py build_ext) && fail "setup.py went on without a compiler"
grep -q MinGW <<< "$message" || fail "setup.py did not say what to install: $message"
expect_config 'openmp: True'
windows_python -m checks.threads
run_fuzz 3000
run_suite -rsf
