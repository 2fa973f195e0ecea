#!/usr/bin/env bash
# A fuzz slice and the tests of threads and forks on musl, with a Python that is compiled for it.
source "$(dirname "$0")/debian.sh"

need musl-gcc musl-tools
use_default_environment
build_quickly
musl=$CACHE/musl

make_python() {
    unpack_sources "python$VERSION" libffi zlib
    # Python's build asks the compiler where the system's headers are, and musl-gcc names glibc's.
    cat > cc << 'END'
#!/bin/sh
case $1 in *-print-multiarch) echo x86_64-linux-musl ;; *) exec musl-gcc "$@" ;; esac
END
    chmod +x cc
    # Unoptimised, the interpreter's frames would overflow musl's small thread stacks.
    export CC=$PWD/cc CFLAGS="-Og -fPIC" CPPFLAGS=-I$PWD/include LDFLAGS=-L$PWD/lib
    MAKEFLAGS=-j$(nproc)
    export PKG_CONFIG=false MAKEFLAGS
    local options=(--prefix="$PWD" --build=x86_64-linux-musl --disable-shared)
    (cd zlib-*; ./configure --prefix="$OLDPWD" --static; make install)
    (cd libffi-*; ./configure "${options[@]}" --disable-{docs,exec-static-tramp,multi-os-directory}; make install)
    (
        cd Python-*
        ./configure "${options[@]}" --disable-test-modules --without-ensurepip OPT=-DNDEBUG
        make altbininstall inclinstall sharedinstall
        cp -r Lib/* "$(< pybuilddir.txt)"/_sysconfigdata*.py "$OLDPWD/lib/python$VERSION"
    )
} > build.log 2>&1

cached "$musl/python" "$VERSION" make_python

# Later wheels of NumPy and pykdtree need musl 1.2.4, and crash the loader of Debian 12.
needs=('numpy==2.0.*' psutil hypothesis pytest threadpoolctl) # ml_dtypes has no wheel for musl
cached "$musl/packages" "${needs[*]}" install_for . x86_64-unknown-linux-musl "${needs[@]}"
# Debian has no OpenMP runtime for musl, but pykdtree's wheel carries one.
carrier=pykdtree==1.3.12
cached "$musl/openmp" "$VERSION $carrier" install_for . x86_64-unknown-linux-musl --no-deps $carrier
ln -sf "$musl"/openmp/pykdtree.libs/libgomp* "$musl/openmp/libgomp.so"
echo "$musl/packages" > "$musl/python/lib/python$VERSION/site-packages/packages.pth"

build_for "musl-gcc -L$musl/openmp -Wl,-rpath,$musl/openmp/pykdtree.libs" \
    "$musl/python/include/python$VERSION" "$musl/packages" musl
enter_build
RUN=("$musl/python/bin/python$VERSION")
"${RUN[@]}" -m checks.threads
run_fuzz 3000
run_suite "${HOST_TESTS[@]}" -k 'not test_binding_pins' # this runtime cannot bind threads
