#!/usr/bin/env bash
# Compiles a call of each algorithm with the given nvcc, for its oldest architecture under PyTorch's
# half-precision flags and for its newest, and the whole manual for the oldest. Prints the processor
# time that each call took.
# Usage: toolchains.sh NVCC [FLAG...]

set -euo pipefail
cd "$(dirname "$0")"

newest=$("$1" --list-gpu-code | sort -t_ -k2n | tail -n 1)
pytorch='-D__CUDA_NO_HALF_OPERATORS__ -D__CUDA_NO_HALF_CONVERSIONS__ -D__CUDA_NO_HALF2_OPERATORS__ -D__CUDA_NO_BFLOAT16_CONVERSIONS__ --expt-relaxed-constexpr'

compile() {
  local TIMEFORMAT="${*: -1}: %U s"
  time "$@"
}
export -f compile

for file in one_call/*.cu; do
  echo "-arch=sm_75 $pytorch $file"
  echo "-arch=$newest $file"
done | xargs -L 1 -P "$(nproc)" bash -c 'compile "$@"' bash "$@" -std=c++17 -O3 -I ../../include \
  -Werror all-warnings -Xcompiler=-Wall,-Wextra -c -o /dev/null

# shellcheck disable=SC2086 # several flags
CUDACXX=$1 bash ../docs/compile.sh ../.. "${@:2}" -arch=sm_75 $pytorch -ptx
