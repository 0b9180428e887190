# shellcheck shell=bash
# Builds and runs programs outside the checkout, in each way that a project can get Ballast.
# Usage: packages.sh SOURCE_DIR BUILD_DIR CUDA_ARCHITECTURES

set -euo pipefail

source_dir=$1
build_dir=$2
architectures=$3
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
cp -r "$source_dir/test/adoption"/{installed,fetched,subproject,host_program.cpp} .
awk '/^```$/ && inside { exit } inside; /^```cpp$/ { inside = 1 }' "$source_dir/README.md" >readme.cu

# build_project FOLDER OPTION...
build_project() {
  cmake -S "$1" -B "$1/build" "${@:2}"
  cmake --build "$1/build"
}

runs_readme_program() {
  diff <(echo "0 1 1 2") <("$build_dir/launch" "$1")
}

echo "A CPack archive holds what an installation does, and find_package finds it"
cmake --install "$build_dir" --prefix prefix >/dev/null
cpack --config "$build_dir/CPackConfig.cmake" -B archive >/dev/null
tar -xf archive/*.tar.gz
diff -r prefix ballast-*/
build_project installed -DCMAKE_PREFIX_PATH="$(realpath ballast-*/)" \
  -DCMAKE_CUDA_ARCHITECTURES="$architectures" -DCMAKE_CUDA_RUNTIME_LIBRARY=Shared \
  -DCMAKE_CUDA_FLAGS=--no-compress
runs_readme_program installed/build/program

echo "FetchContent, from a git repository of the working tree"
mkdir repository
cp -r "$source_dir"/{CMakeLists.txt,cmake,include} repository
git -C repository init --quiet --initial-branch=main
git -C repository add .
git -C repository -c user.name=test -c user.email=test@example.invalid commit --quiet -m Ballast
build_project fetched -DBALLAST_URL="file://$scratch/repository"
fetched/build/program

echo "add_subdirectory"
build_project subproject -DBALLAST_DIR="$source_dir"
subproject/build/program

echo "Plain nvcc"
first=${architectures%%[-;]*}
"$CUDACXX" -std=c++17 -arch="$([[ $first == native ]] && echo native || echo "sm_$first")" \
  -I "$source_dir/include" -cudart shared --no-compress readme.cu -o plain
runs_readme_program ./plain
