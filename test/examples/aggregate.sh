# shellcheck shell=bash
# The aggregate example as a user runs it.

# shellcheck source=test/examples/common.sh
source "$(dirname "$0")/common.sh"

succeeds --undirected --reduce gcn --width 5 --repeat 2
printed 'check: passed'
succeeds --no-tensor-cores --reduce MIN --width 4
printed 'tensor-core chunks: 0' 'check: passed'

array='%%MatrixMarket matrix array real general'
printf 'from;to\r\n30;10\r\n30;8\r\n30;10\r\n8;30\r\n' >ids.csv
printf '%s\n' "$array" '3 2' 1 2 4 -8 16 32 >x.mtx
succeeds ids.csv --features x.mtx --output y.mtx
printed 'edges: 4' 'row loads: 4' 'additions: 4'
holds y.mtx "$array\n3 2\n4\n0\n5\n32\n0\n24\n"
succeeds ids.csv --features x.mtx --undirected --reduce mean --no-plan --output y.mtx
holds y.mtx "$array\n3 2\n4\n4\n1.5\n32\n32\n4\n"

banner='%%MatrixMarket matrix coordinate pattern general'
printf '%s\n' "$banner" '1 3 2' '1 3' '1 1' >wide.mtx
succeeds wide.mtx --features x.mtx --reduce max --output y.mtx
holds y.mtx "$array\n1 2\n4\n32\n"

printf '%s\n' "$banner" '9 4 2' '9 4' '1 1' >tall.mtx
succeeds tall.mtx --check
printed 'rows: 9' 'check: passed'

printf '%s\n' "$banner" '2000000000 2000000000 0' >vast.mtx
printf '%s\n' "$array" '2 1' 1 2 >short.mtx
printf '%s\n' "$array" '3 1' 1 two 3 >words.mtx
printf '%s\n' "$array" '3 1' 1 1e300 3 >large.mtx
refuses 'wide.mtx must be square' wide.mtx --reduce gcn
refuses 'limit of 2^30 elements' vast.mtx
refuses 'short.mtx has 2 rows, but the graph has 3' ids.csv --features short.mtx
refuses 'words.mtx: line 4' ids.csv --features words.mtx
refuses 'too large for a float' ids.csv --features large.mtx
refuses 'kept.tsv is the input' ids.csv --features kept.tsv
refuses '--reduce' ids.csv --reduce median
refuses 'excludes' ids.csv --features x.mtx --width 2
