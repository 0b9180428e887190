# shellcheck shell=bash
# Each public header compiles alone with no warning, and all of them in two files of one program.
# Usage: headers.sh INCLUDE_DIR host|device     (host headers see no toolkit)

set -euo pipefail

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$1"

if [[ $2 == host ]]; then
  headers=(ballast/*.hpp ballast/{core,io}/*.hpp)
  compiler=("$CXX" -x c++ -Wall -Wextra -Wpedantic -Wshadow -Werror)
  linker=("$CXX")
  only_check=-fsyntax-only
else
  headers=(ballast/*.cuh ballast/core/*.cuh)
  compiler=("$CUDACXX" -x cu -Werror all-warnings "-Xcompiler=-Wall,-Wextra,-Werror")
  linker=("$CUDACXX" -lcublas)
  only_check=-fdevice-syntax-only
fi

for header in "${headers[@]}"; do
  echo "#include <$header>" | tee -a "$scratch/first" >"$scratch/alone"
  "${compiler[@]}" -std=c++17 -I . "$only_check" -c "$scratch/alone" -o "$scratch/alone.o"
done

{ tac "$scratch/first" && echo 'int main() {}'; } >"$scratch/second"
for file in first second; do
  "${compiler[@]}" -std=c++17 -I . -c "$scratch/$file" -o "$scratch/$file.o"
done
"${linker[@]}" "$scratch"/{first,second}.o -o "$scratch/program"
