# A Debian system with Python and NumPy in a folder, for emulators. Nothing is installed.
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"

need apt-get apt

# unpack_packages ARCHITECTURE PACKAGE... unpacks them here, with what they depend on.
unpack_packages() {
    local state=$CACHE/apt/$1 package
    local apt=(apt-get -qq -o "APT::Architecture=$1" -o "APT::Architectures=$1"
        -o "Dir::State=$state" -o "Dir::State::status=$state/status" -o "Dir::Cache=$state"
        -o "APT::Sandbox::User=$(id -un)" -o Debug::NoLocking=true -o Acquire::Languages=none)
    mkdir -p "$state"/{lists,archives}/partial
    touch "$state/status"
    rm -f "$state"/archives/*.deb
    "${apt[@]}" update
    "${apt[@]}" install --yes --download-only --no-install-recommends "${@:2}"
    for package in "$state"/archives/*.deb; do
        dpkg-deb --extract "$package" .
    done
}

make_system() {
    local architecture=$1 machine=$2 version
    unpack_packages "$architecture" python3 libpython3-dev libgomp1 libstdc++6 busybox-static
    # An absolute link would lead out of the folder.
    find . -type l -lname '/*' -printf '%l\0%p\0' |
        xargs -0 -n 2 sh -c 'ln -sfnr "$PWD$0" "$1"'
    version=$(readlink usr/bin/python3)
    python -m pip install --quiet --no-compile --target usr/lib/python3/dist-packages \
        --python-version "${version#python}" --only-binary :all: \
        --platform "manylinux2014_$machine" --platform "manylinux_2_28_$machine" "${@:3}"
}

# build_for_system ARCHITECTURE MACHINE REQUIREMENT... sets SYSTEM to the folder of such a system,
# builds a copy of the checkout for it, and enters the copy.
build_for_system() {
    local compiler=$2-linux-gnu-gcc
    need "$compiler" "gcc-${2/_/-}-linux-gnu"
    use_environment default "$PYTHON"
    SYSTEM=$CACHE/systems/$1
    cached "$SYSTEM" "$*" make_system "$@"
    local headers="-I$SYSTEM/usr/include/$(readlink "$SYSTEM/usr/bin/python3")"
    headers+=" -I$SYSTEM/usr/lib/python3/dist-packages/numpy/_core/include"
    CC=$compiler LDSHARED="$compiler -shared" SETUPTOOLS_EXT_SUFFIX=.so \
        CPPFLAGS="$headers -idirafter $SYSTEM/usr/include" build_copy "$1"
}

# Later NumPy wheels need SSE4.2, and could not run on the oldest CPUs that cyops allows.
build_for_x86_64() {
    build_for_system amd64 x86_64 'numpy==2.0.*' ml_dtypes
}
