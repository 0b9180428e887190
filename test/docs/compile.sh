# shellcheck shell=bash
# Compiles every C++ block of the README and the manual, without generating code.
# Usage: compile.sh SOURCE_DIR [FLAG...]

set -euo pipefail

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$1"

python3 test/docs/assemble.py README.md docs/*.md >"$scratch/docs.cu"
"$CUDACXX" -std=c++17 -arch=sm_90 -I . -I include "${@:2}" -fdevice-syntax-only -w -c "$scratch/docs.cu" -o "$scratch/docs.o"
