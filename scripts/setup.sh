# shellcheck shell=bash
# Sourced by the other scripts. Defines functions that install Debian packages and build lexsweep.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
build=${LEXSWEEP_BUILD:-$root/build}
# Debian's python3-* packages are installed for /usr/bin/python3, which may not be first on PATH.
python=${LEXSWEEP_PYTHON:-/usr/bin/python3}
export PYTHONPATH=$root/analysis LEXSWEEP_BUILD=$build

# GCC 16 and CMake 4.4 are newer than the distribution's, and must be on the PATH.
build_packages=(make libopenmpi-dev openmpi-bin libhdf5-dev libboost-program-options-dev
    libyaml-cpp-dev libhwy-dev libutf8proc-dev nlohmann-json3-dev libcereal-dev
    libxxhash-dev python3-xarray python3-netcdf4 python3-h5netcdf python3-h5py
    python3-matplotlib python3-scipy python3-jinja2 python3-cloudpickle)
test_packages=("${build_packages[@]}" libgtest-dev libgmock-dev python3-pytest python3-pytest-xdist
    netcdf-bin hdf5-tools mpich python3-networkx python3-igraph
    git python3-nbclient python3-ipykernel python3-optuna python3-venv python3-wheel
    python3-setuptools dpkg-dev file)
# shellcheck disable=SC2034  # for scripts/lint and CI
lint_packages=("${test_packages[@]}" clang-format-22 clang-tidy-22 shellcheck python3-flake8
    python3-mypy black)

# install_missing_packages PACKAGE...
install_missing_packages() {
    if ! command -v apt-get >/dev/null; then
        echo "apt-get not found; skipping package installation; see docs/installing.md." >&2
        return
    fi
    local package missing_packages=() sudo_prefix=()
    for package in "$@"; do
        [[ $(dpkg-query -W -f '${db:Status-Status}\n' "$package" 2>/dev/null) == installed* ]] ||
            missing_packages+=("$package")
    done
    ((${#missing_packages[@]} > 0)) || return 0
    echo "Installing: ${missing_packages[*]}" >&2
    ((EUID == 0)) || sudo_prefix=(sudo)
    "${sudo_prefix[@]}" apt-get update -qq
    "${sudo_prefix[@]}" env DEBIAN_FRONTEND=noninteractive \
        apt-get install -y -qq --no-install-recommends "${missing_packages[@]}" >&2
}

# build_lexsweep [CMAKE_OPTION...]
build_lexsweep() {
    install_missing_packages "${build_packages[@]}"
    echo "Building in $build" >&2
    cmake -S "$root" -B "$build" "$@" >/dev/null
    cmake --build "$build" --parallel "$(nproc)" >&2
}

# run_on_all_cores COMMAND...
run_on_all_cores() {
    local options=(--oversubscribe --bind-to none -n "$(nproc)")
    ((EUID != 0)) || options+=(--allow-run-as-root)
    mpirun "${options[@]}" "$@"
}

[[ -x $python ]] || command -v apt-get >/dev/null || python=python3
