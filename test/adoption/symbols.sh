# shellcheck shell=bash
# No function that takes an env leaves a shared library, but for a few that launch nothing. The
# dynamic linker could give it to another library, which would then run this one's kernels.
# Usage: symbols.sh INCLUDE_DIR

set -euo pipefail

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
# Unoptimised, so that nothing is inlined.
"$CUDACXX" -std=c++17 -I "$1" -fdevice-syntax-only -c "$(dirname "$0")"/one_call/*.cu

launch_nothing='ballast::(env::|wait\(|detail::(acquire|release|zero)_scratch)|host_partitioner<.*>::partition\('
exported=$(readelf --wide --syms ./*.o |
  awk '$4 == "FUNC" && $5 == "WEAK" && $6 == "DEFAULT" { print $8 }' | c++filt)
grep -q 'ballast::env::stream' <<<"$exported"
! grep -F 'ballast::env const&' <<<"$exported" | grep -Ev "$launch_nothing"
