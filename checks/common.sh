# What every check shares. Each works in a folder of its own under build/checks, kept between runs.
set -euo pipefail
shopt -s inherit_errexit

ROOT=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
CACHE=$ROOT/build/checks
PYTHON=${PYTHON:-python3}
VERSION=$("$PYTHON" -c 'import sysconfig; print(sysconfig.get_python_version())')
export CYOPS_OPENMP=require PIP_DISABLE_PIP_VERSION_CHECK=1
unset PYTHONPATH PYTHONDONTWRITEBYTECODE CYOPS_SIMD CYOPS_CHECKS
mkdir -p "$CACHE/locks"

fail() {
    echo "${0##*/}: $*" >&2
    exit 1
}

# need COMMAND_OR_FILE PACKAGE
need() {
    command -v "$1" > /dev/null || [[ $1 == /* && -e $1 ]] || fail "$1 is missing; install $2"
}

# alone NAME COMMAND... waits for any other check that is using the thing so named.
alone() {
    local lock
    exec {lock}> "$CACHE/locks/${1//\//-}"
    flock "$lock"
    "${@:2}"
    exec {lock}>&-
}

refill() {
    local folder=$1 key=$2
    [[ -f $folder/.key && $(< "$folder/.key") == "$key" ]] && return
    rm -rf "$folder"
    mkdir -p "$folder"
    (cd "$folder"; "${@:3}")
    echo "$key" > "$folder/.key"
}

# cached FOLDER KEY COMMAND... runs the command in an empty folder, unless it last succeeded
# there with the same key.
cached() {
    alone "${1#"$CACHE"/}" refill "$@"
}

# ---- Pythons and their packages

# requirements build|test prints that list from pyproject.toml.
requirements() {
    "$PYTHON" -c 'import sys, tomllib
config = tomllib.load(sys.stdin.buffer)
lists = {"build": config["build-system"]["requires"], **config["project"]["optional-dependencies"]}
print(*lists[sys.argv[1]], sep="\n")' "$1" < "$ROOT/pyproject.toml"
}
mapfile -t BUILD_NEEDS < <(requirements build)
mapfile -t SUITE_NEEDS < <(requirements test)
# shellcheck disable=SC2034 # each check uses it
FUZZ_NEEDS=(numpy ml_dtypes psutil)
# shellcheck disable=SC2034 # the tests of threads and processes, which need only pytest besides
HOST_TESTS=(tests/safety/test_{busy_machine,float_mode,host,interrupts,processes,thread_count,threads}.py)

# from_conda NAME PLATFORM PACKAGE... puts conda-forge's packages in $CACHE/conda/NAME.
from_conda() {
    need micromamba "it as mamba.readthedocs.io says"
    cached "$CACHE/conda/$1" "$*" micromamba create --quiet --yes --platform "$2" \
        --override-channels --channel conda-forge --prefix "$CACHE/conda/$1/prefix" "${@:3}"
    CONDA=$CACHE/conda/$1/prefix
}

# find_python VERSION prints the path of that Python, from PATH, pyenv or conda-forge. "3.14t"
# is free-threaded.
find_python() {
    local candidate package=python
    for candidate in "python$1" "${PYENV_ROOT:-$HOME/.pyenv}/versions/$1".*/bin/python; do
        "$candidate" -c 'import sys; print(sys.executable)' 2> /dev/null && return
    done
    [[ $1 == *t ]] && package=python-freethreading
    from_conda "$1" linux-64 "$package=${1%t}" >&2
    echo "$CONDA/bin/python"
}

install_with_pip() {
    "$PYTHON" -m venv .
    bin/python -m pip install --quiet --no-compile "$@"
}

# uv shares files between environments, and can resolve requirements for another system.
uv() {
    cached "$CACHE/uv" "$PYTHON" install_with_pip uv
    "$CACHE/uv/bin/uv" --quiet --no-config "$@"
}

make_environment() {
    uv venv --python "$(command -v "$1")" .
    uv pip install --python bin/python "${@:2}"
}

# use_environment NAME PYTHON REQUIREMENT... puts such a Python first on PATH.
use_environment() {
    cached "$CACHE/environments/$1" "$*" make_environment "${@:2}"
    PATH=$CACHE/environments/$1/bin:$PATH
}

use_default_environment() {
    use_environment default "$PYTHON" "${BUILD_NEEDS[@]}" "${SUITE_NEEDS[@]}" auditwheel patchelf
}

# install_for FOLDER PLATFORM REQUIREMENT... unpacks another platform's wheels.
install_for() {
    uv pip install --target "$1" --python-platform "$2" --python-version "$VERSION" \
        --only-binary :all: "${@:3}"
}

# ---- Building

# build_quickly is for checks of Python or of a system's interface. The optimiser and the SIMD
# tiers take most of a build's time, and change no code that meets either.
build_quickly() {
    export CYOPS_OPTIMIZE=0 CFLAGS="-Og -g0"
    TIERS=${TIERS:-baseline}
}

# build NAME [SETUP_ARGUMENT...] builds the checkout into $BUILT/cyops, compiling only what has
# changed. TIERS limits the SIMD tiers.
build() {
    alone cython run_setup "$@" # all builds share Cython's output, and each uses every core
}

run_setup() {
    local folder=$CACHE/builds/$1 settings
    shift
    # setuptools notices changed sources, but not changed tools or flags, nor a module that is gone.
    settings=$(
        cd "$ROOT"
        cksum setup.py
        find cyops -name '*.pyx' | sort
        env | grep -E '^(CC|CFLAGS|CPPFLAGS|LDFLAGS|CYOPS_[A-Z]+)=' | sort
        python -c 'import sys, Cython, numpy; print(sys.version, Cython.__version__, numpy.__version__)'
    )
    cached "$folder" "$settings" mkdir package
    BUILT=$folder/package
    find "$BUILT" -name '*.py' -delete -o -name '*.pyi' -delete
    # Tiers that an earlier run built must not linger when they are out of date.
    if [[ -n ${TIERS:-} ]]; then
        find "$BUILT" -type f -path '*/leaves/*' -regextype posix-extended \
            ! -regex ".*_(baseline|${TIERS//,/|})\..*" -delete
    fi
    (cd "$ROOT"; python -W "ignore:setup.py install" setup.py --quiet \
        build --build-base "$folder" --build-lib "$BUILT" build_ext ${TIERS:+--tiers "$TIERS"} "$@")
}

# build_for COMPILER PYTHON_HEADERS SITE_PACKAGES NAME [SETUP_ARGUMENT...] builds for another system.
build_for() {
    CC=$1 LDSHARED=${LDSHARED:-$1 -shared} SETUPTOOLS_EXT_SUFFIX=${SUFFIX:-.so} \
        CPPFLAGS="-I$2 -I$3/numpy/_core/include ${CPPFLAGS:-}" build "${@:4}"
}

# make_sdist FOLDER empties the folder, and puts an sdist of the last commit there.
make_sdist() {
    need git git
    rm -rf "$1"
    git clone --quiet "$ROOT" "$1/clone"
    uv build --sdist --python "$(command -v "$PYTHON")" --out-dir "$1" "$1/clone"
}

# ---- Running

# stage FOLDER enters a folder that holds all that the tests need, but for cyops itself.
stage() {
    local parts=(CHANGELOG.md README.md benchmarks checks docs examples pyproject.toml setup.py tests)
    mkdir -p "$1"
    cd "$1"
    rm -rf cyops cyops.libs cyops-*.dist-info "${parts[@]}"
    cp -rp "${parts[@]/#/$ROOT/}" .
}

# enter_build goes where Python finds the last build and the tests.
enter_build() {
    stage "$BUILT/../run"
    cp -rp "$BUILT/cyops" .
}

# The command that runs Python. A check may put an emulator before it.
RUN=(python)

# expect_config LINE fails unless `python -m cyops` prints a line like this.
expect_config() {
    local config
    config=$("${RUN[@]}" -m cyops | tr -d '\r')
    grep -qx "$1" <<< "$config" || fail "expected '$1' in: $config"
}

# run_fuzz DEFAULT_CASES [TIER...] fuzzes these tiers, or all. CASES=0 skips it.
run_fuzz() {
    [[ ${CASES:-} == 0 ]] || "${RUN[@]}" -m checks.exercise --cases "${CASES:-$1}" "${@:2}"
}

# run_suite [PYTEST_ARGUMENT...] adds ARGS, split as a shell would. SUITE=0 skips it.
run_suite() {
    local more
    eval "more=(${ARGS:-})"
    "${RUN[@]}" -m cyops
    [[ ${SUITE:-} == 0 ]] || "${RUN[@]}" -m pytest --quiet "$@" "${more[@]}"
}
