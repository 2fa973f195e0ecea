# A Windows CPython under Wine.
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"

need wine "wine and wine64"
# Python's own copy of Microsoft's C runtime has functions that Wine's lacks.
# Wine's debugger would keep the pipes of a process that crashed open, and its parent waiting.
export WINEPREFIX=$CACHE/wine WINEDEBUG=-all
export WINEDLLOVERRIDES='ucrtbase=n,b;mscoree,mshtml,winedbg.exe='
cached "$WINEPREFIX" "$(wine --version 2> /dev/null)" wine winecfg -v win10

# Python cannot start under Wine unless its standard streams are pipes.
windows_python() {
    : | WINEPATH=$CONDA/Library/bin wine "$CONDA/python.exe" "$@" 2>&1 | cat
}
# shellcheck disable=SC2034 # common.sh uses it
RUN=(windows_python)

# use_windows NAME 'CONDA_PACKAGE...' REQUIREMENT... gives that Python these, and sets PACKAGES.
use_windows() {
    # shellcheck disable=SC2086 # a list of words
    from_conda "$1" win-64 "python=$VERSION" $2
    PACKAGES=$CONDA/Lib/site-packages/tested
    cached "$PACKAGES" "${*:3}" install_for . x86_64-pc-windows-msvc "${@:3}"
    echo "import sys; sys.path.insert(0, sys.prefix + '/Lib/site-packages/tested')" > "$PACKAGES.pth"
}
