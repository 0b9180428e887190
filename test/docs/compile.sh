# shellcheck shell=bash
# Compiles every C++ block of the README and the manual, as far as the flags say.
# Usage: compile.sh SOURCE_DIR FLAG...

set -euo pipefail

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$1"

python3 test/docs/assemble.py README.md docs/*.md >"$scratch/docs.cu"
"$CUDACXX" -std=c++17 -I . -I include "${@:2}" -w "$scratch/docs.cu" -o "$scratch/docs.o"
