#!/usr/bin/env bash
# Each way of installing cyops gives a package that works outside the checkout.
source "$(dirname "$0")/common.sh"

need git git
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

# install_and_run REQUIREMENT... installs into a new environment, and uses it from there.
install_and_run() (
    rm -rf "$work/user"
    mkdir "$work/user"
    cd "$work/user"
    make_environment "$PYTHON" "$@"
    cp -r "$ROOT/tests" .
    expect_config 'openmp: True' bin/python
    bin/python -m tests.fuzz --cases "${CASES:-2000}"
)

echo "An sdist, and a wheel built from it"
copy_checkout "$work/release"
cached "$CACHE/environments/build" "$PYTHON" make_environment "$PYTHON" build
"$CACHE/environments/build/bin/python" -m build --quiet --outdir "$work/dist" "$work/release"
# The wheel was built with the newest NumPy, and must run with the oldest.
install_and_run "$work"/dist/*.whl 'numpy==2.0.*'

echo "pip install of a folder"
copy_checkout "$work/folder"
install_and_run "$work/folder"

echo "pip install of the last commit"
install_and_run "git+file://$ROOT"
