# The repaired Linux wheel, and a Debian system that has nothing else to run it with.
source "$(dirname "${BASH_SOURCE[0]}")/debian.sh"

# build_wheel sets WHEEL to a wheel in wheelhouse/ that carries its own OpenMP runtime.
build_wheel() {
    use_default_environment
    rm -rf "$CACHE/wheel"
    build default bdist_wheel --dist-dir "$CACHE/wheel/plain"
    auditwheel repair --wheel-dir "$CACHE/wheel/repaired" "$CACHE"/wheel/plain/*.whl
    WHEEL=$(echo "$CACHE"/wheel/repaired/*.whl)
    mkdir -p "$ROOT/wheelhouse"
    cp "$WHEEL" "$ROOT/wheelhouse"
}

# enter_wheel FOLDER goes where Python finds the wheel's files and the tests.
enter_wheel() {
    stage "$1"
    python -m zipfile --extract "$WHEEL" .
}

# enter_bare_system sets SYSTEM to a system with Python and the wheel, and enters its /work. Its
# NumPy is the oldest, since later ones need SSE4.2 and could not run on every CPU that cyops allows.
enter_bare_system() {
    SYSTEM_PACKAGES=(busybox-static)
    use_system amd64 x86_64 'numpy==2.0.*' "${FUZZ_NEEDS[@]}"
    enter_wheel "$SYSTEM/work"
}
