# shellcheck shell=bash
# Sourced by the project's commands: installs missing packages and builds targets.

set -euo pipefail

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
preset=${BALLAST_PRESET:-default}
build_dir=$root/build/$preset
PATH=$PATH:${CUDA_HOME:-/usr/local/cuda}/bin:$root/.deps/usr/bin

libraries=(doctest-dev libbenchmark-dev libcli11-dev libdlpack-dev nlohmann-json3-dev)
declare -A package_of_tool=([cmake]=cmake [ninja]=ninja-build [g++]=g++ [xz]=xz-utils
  [git]=git [python3]=python3)

as_root() {
  if ((EUID == 0)); then "$@"; else sudo "$@"; fi
}

# install_packages PACKAGE...: installs the Debian packages that are missing.
install_packages() {
  local package missing=()
  for package in "$@"; do
    if [[ $(dpkg-query --show --showformat='${db:Status-Status}' "$package" 2>&1) != installed ]]; then
      missing+=("$package")
    fi
  done
  ((${#missing[@]} > 0)) || return 0
  if ! command -v apt-get >/dev/null; then
    echo "There is no apt-get here, so these are taken to be installed: ${missing[*]}" >&2
    return 0
  fi
  as_root apt-get update -qq >&2
  as_root env DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends \
    "${missing[@]}" >&2
}

install_dependencies() {
  local tool packages=()
  for tool in "${!package_of_tool[@]}"; do
    command -v "$tool" >/dev/null || packages+=("${package_of_tool[$tool]}")
  done
  [[ -d $root/.deps ]] || packages+=("${libraries[@]}" liblapack-dev)
  [[ $preset != strict ]] || packages+=(libmpich-dev mpich)
  install_packages "${packages[@]}"
}

# build TARGET...: configures and builds as much as it can, with all output on standard error.
build() {
  mkdir -p "$build_dir"
  (
    flock 9 # Commands started side by side share the build folder.
    install_dependencies
    cmake -S "$root" --preset "$preset" --log-level=WARNING >/dev/null
    cmake --build "$build_dir" --parallel "$(nproc)" --target "$@" -- -k 0
  ) >&2 9>"$build_dir/.lock"
}

# Puts the Python tools on the PATH, in an environment of their own.
use_python_tools() {
  local tools=$root/build/python
  python3 -c 'import ensurepip' 2>/dev/null || install_packages python3-venv
  [[ -x $tools/bin/pip ]] || python3 -m venv "$tools"
  "$tools/bin/pip" install --quiet --disable-pip-version-check \
    --requirement "$root/benchmark/tools/requirements.txt" >&2
  PATH=$tools/bin:$PATH
}

# Prints the comment at the top of the running script.
print_usage() {
  sed -n '2,/^$/s/^# //p' "$0"
}
