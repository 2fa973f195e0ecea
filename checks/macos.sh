#!/usr/bin/env bash
# Every module compiles and links for macOS, for one architecture and for two. Nothing is run.
source "$(dirname "$0")/common.sh"

need llvm-config llvm
llvm=$(llvm-config --bindir)
need "$llvm/ld64.lld" lld
# Zig brings a current Clang, and macOS's headers and list of system symbols.
use_environment macos "$PYTHON" "${BUILD_NEEDS[@]}" ziglang
zig=$(python -c 'import ziglang; print(ziglang.__path__[0])')
cached "$CACHE/macos/bin" "$llvm" ln -s "$llvm/llvm-lipo" lipo
PATH=$CACHE/macos/bin:$PATH
# The headers of both packages serve either architecture.
from_conda macos osx-arm64 "python=$VERSION"
cached "$CACHE/macos/packages" "$VERSION" install_for . aarch64-apple-darwin numpy

compiler="$zig/zig clang -target arm64-apple-macos11 -B$CACHE/macos/bin"
headers="-nostdinc -isystem $zig/lib/include -isystem $zig/lib/libc/include/any-darwin-any"
# As with Apple's tools, symbols are left for the loader. `unknown_symbols` checks them instead.
link="-fuse-ld=lld --ld-path=$llvm/ld64.lld -bundle -undefined dynamic_lookup -nostdlib"
link+=" -L$CACHE/macos/lib"
cached "$CACHE/macos/lib" empty "$llvm/llvm-ar" rc libm.a

# Those that neither Python, the system nor the compiler's own library has.
unknown_symbols() {
    find "$BUILT" -name '*.so' -exec "$llvm/llvm-nm" --arch=all --undefined-only {} + |
        grep '^_' | grep -vE '^__?Py|^___cpu_(model|features2)$' | sort -u |
        grep -vxFf <(grep -oE '_[[:alnum:]_$]+' "$zig/lib/libc/darwin/libSystem.tbd") || true
}

# check 'ARCHITECTURE...' 'TIER...' builds, and expects just these in the result.
check() {
    local flags="-arch ${1// / -arch }" module found
    CYOPS_OPENMP=off CYOPS_OPTIMIZE=0 CFLAGS=-O0 \
        CPPFLAGS="$headers -Werror=implicit-function-declaration" \
        LDSHARED="$compiler $flags $link" \
        build_for "$compiler $flags" "$CONDA/include/python$VERSION" "$CACHE/macos/packages" \
        "macos-${1// /-}"
    while read -r module; do
        found=$(lipo -archs "$module" | xargs -n 1 | sort | xargs)
        [[ $found == "$1" ]] || fail "$module is for $found, not $1"
    done < <(find "$BUILT" -name '*.so')
    found=$(find "$BUILT" -path '*/leaves/*.so' | sed 's/.*_//; s/\.so//' | sort -u | xargs)
    [[ $found == "$2" ]] || fail "the tiers for $1 are $found, not $2"
    found=$(unknown_symbols)
    [[ -z $found ]] || fail "macOS lacks $found"
    echo "compiled for $1: $2"
}

if $compiler -arch arm64 -arch x86_64 -E -x c /dev/null &> /dev/null; then
    fail "this Clang accepts -E for two architectures, so it does not stand in for Apple's"
fi
check "arm64 x86_64" "avx2 avx512 baseline neon"
check arm64 "baseline neon"
