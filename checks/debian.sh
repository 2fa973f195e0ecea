# A Debian system with Python and NumPy in a folder, for emulators and bare runs. Nothing is installed.
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"

need apt-get apt

# private_apt NAME ARCHITECTURE [OPTION...] sets APT to an apt-get that keeps its state in $STATE.
private_apt() {
    STATE=$CACHE/apt/$1
    APT=(apt-get -qq -o "APT::Architecture=$2" -o "APT::Architectures=$2"
        -o "Dir::State=$STATE" -o "Dir::State::status=$STATE/status" -o "Dir::Cache=$STATE"
        -o "APT::Sandbox::User=$(id -un)" -o Debug::NoLocking=true -o Acquire::Languages=none "${@:3}")
    mkdir -p "$STATE"/{lists,archives}/partial
    touch "$STATE/status"
    rm -f "$STATE"/archives/*.deb
    "${APT[@]}" update
}

# unpack_packages ARCHITECTURE PACKAGE... unpacks them here, with what they depend on.
unpack_packages() {
    local package
    private_apt "$1" "$1"
    "${APT[@]}" install --yes --download-only --no-install-recommends "${@:2}"
    for package in "$STATE"/archives/*.deb; do
        dpkg-deb --extract "$package" .
    done
}

# unpack_sources PACKAGE... unpacks their authors' sources here, without Debian's patches.
unpack_sources() {
    local release archive
    release=$(source /etc/os-release; echo "$VERSION_CODENAME")
    apt-get indextargets --format "deb-src \$(REPO_URI) $release main" "Release: $release" \
        "Origin: Debian" | sort -u > sources.list
    private_apt sources amd64 -o "Dir::Etc::SourceList=$PWD/sources.list" -o Dir::Etc::SourceParts=-
    "${APT[@]}" source --download-only --tar-only "$@"
    for archive in *.orig.tar.{gz,bz2,xz}; do
        [[ ! -f $archive ]] || tar -xf "$archive"
    done
}

make_system() {
    unpack_packages "$1" python3 libstdc++6 "${SYSTEM_PACKAGES[@]}"
    # An absolute link would lead out of the folder.
    find . -type l -lname '/*' -printf '%l\0%p\0' |
        xargs -0 -n 2 sh -c 'ln -sfnr "$PWD$0" "$1"'
    [[ $(readlink usr/bin/python3) == "python$VERSION" ]] ||
        fail "set PYTHON to Debian's version, $(readlink usr/bin/python3)"
    install_for usr/lib/python3/dist-packages "$2-manylinux_2_28" "${@:3}"
}

# use_system ARCHITECTURE MACHINE REQUIREMENT... sets SYSTEM to the folder of such a system. It
# has Python, and the Debian packages in SYSTEM_PACKAGES.
use_system() {
    SYSTEM=$CACHE/systems/$1
    cached "$SYSTEM" "$* ${SYSTEM_PACKAGES[*]}" make_system "$@"
}
