# What every check shares. Each works in a folder of its own under build/checks, kept between runs.
set -euo pipefail

ROOT=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
CACHE=$ROOT/build/checks
PYTHON=${PYTHON:-python3}
export CYOPS_OPENMP=require
unset PYTHONPATH CYOPS_SIMD CYOPS_CHECKS
mkdir -p "$CACHE"

fail() {
    echo "${0##*/}: $*" >&2
    exit 1
}

# need COMMAND_OR_FILE DEBIAN_PACKAGE
need() {
    command -v "$1" > /dev/null || [[ $1 == /* && -e $1 ]] ||
        fail "$1 is missing; install the Debian package $2"
}

# find_python VERSION prints the path of that Python, from PATH or from pyenv.
find_python() {
    local candidate
    for candidate in "python$1" "${PYENV_ROOT:-$HOME/.pyenv}/versions/$1".*/bin/python; do
        "$candidate" -c 'import sys; print(sys.executable)' 2> /dev/null && return
    done
    fail "Python $1 is missing; put python$1 on PATH, or run: pyenv install $1"
}

# cached FOLDER KEY COMMAND... runs the command in an empty folder, unless it last succeeded
# there with the same key.
cached() {
    local folder=$1 key=$2
    shift 2
    [[ -f $folder/.key && $(< "$folder/.key") == "$key" ]] && return
    rm -rf "$folder"
    mkdir -p "$folder"
    pushd "$folder" > /dev/null
    "$@"
    popd > /dev/null
    echo "$key" > "$folder/.key"
}

make_environment() {
    "$1" -m venv .
    bin/python -m pip install --quiet --no-compile "${@:2}"
}

# use_environment NAME PYTHON [PIN...] puts first on PATH a Python that can build and test cyops.
use_environment() {
    local folder=$CACHE/environments/$1 python=$2 requirements
    shift 2
    mapfile -t requirements < <("$python" -c 'import sys, tomllib
config = tomllib.load(sys.stdin.buffer)
tests = config["project"]["optional-dependencies"]["test"]
print(*config["build-system"]["requires"], *tests, sep="\n")' < "$ROOT/pyproject.toml")
    cached "$folder" "$python ${requirements[*]} $*" \
        make_environment "$python" "${requirements[@]}" "$@"
    PATH=$folder/bin:$PATH
}

# copy_checkout FOLDER touches only the files that differ, so that only they are rebuilt.
copy_checkout() {
    need rsync rsync
    rsync --recursive --checksum --delete --exclude-from="$ROOT/.gitignore" \
        --exclude=/.git --exclude=/.key "$ROOT/" "$1"
}

# build_copy NAME builds a copy of the checkout in place, and enters it.
build_copy() {
    # setuptools notices changed sources, but not changed tools or flags.
    local settings
    settings=$(
        cksum < "$ROOT/setup.py"
        env | grep -E '^(CC|CFLAGS|CPPFLAGS|LDFLAGS|CYOPS_[A-Z]+)=' | sort
        python -c 'import sys, Cython, numpy; print(sys.version, Cython.__version__, numpy.__version__)'
    )
    cached "$CACHE/$1" "$settings" true
    copy_checkout "$CACHE/$1"
    cd "$CACHE/$1"
    python setup.py --quiet build_ext --inplace
}

# expect_config LINE [PYTHON_COMMAND...] fails unless `python -m cyops` prints a line like this.
expect_config() {
    local line=$1 config
    shift
    config=$("${@:-python}" -m cyops)
    grep -qx "$line" <<< "$config" || fail "expected '$line' in: $config"
}

run_suite() {
    python -m cyops
    # ARGS is split into words on purpose.
    python -m pytest --quiet -n "$(nproc)" "$@" ${ARGS:-}
}
