# shellcheck shell=bash
# The QR example as a user runs it.

# shellcheck source=test/examples/common.sh
source "$(dirname "$0")/common.sh"

banner='%%MatrixMarket matrix array real general'

# matrix FILE ROWS COLUMNS VALUE...
matrix() {
  printf '%s\n' "$banner" "$2 $3" "${@:4}" >"$1"
}

succeeds
printed 'check: passed'
succeeds --widths 64,100 --repeat 2
printed 'block widths: 64 100 36' 'check: passed'

matrix a.mtx 3 2 0 2 0 0 2 4
matrix b.mtx 3 1 5 6 8
succeeds a.mtx --output r.mtx
printed 'residual ratio: 0' 'orthogonality ratio: 0' 'block widths: 2'
holds r.mtx "$banner\n2 2\n-2\n0\n-2\n-4\n"
succeeds a.mtx --rhs b.mtx --output x.mtx
printed 'residual norms: 5'
holds x.mtx "$banner\n2 1\n1\n2\n"

succeeds a.mtx --calibrate model.txt
succeeds --model model.txt
printed 'check: passed'
head -n 2 model.txt >cut.txt

matrix singular.mtx 3 2 1 2 3 2 4 6
matrix short.mtx 2 1 1 2
matrix damaged.mtx 2 1 1 x
refuses 'singular.mtx: matrix 0 is rank-deficient' singular.mtx --rhs b.mtx
refuses 'short.mtx: it has 2 rows, but A has 3' a.mtx --rhs short.mtx
refuses 'damaged.mtx: line 4' damaged.mtx
refuses "cut.txt: the model ends before its 'host_panel' line" a.mtx --model cut.txt
matrix nan.mtx 3 2 1 2 3 4 nan 6
matrix infinite.mtx 3 1 1 2 -inf
matrix huge.mtx 3 1 1.5e308 1.5e308 1.5e308
refuses 'nan.mtx: the entry in row 2, column 2 is not finite' nan.mtx
refuses 'infinite.mtx: the entry in row 3, column 1 is not finite' a.mtx --rhs infinite.mtx
refuses 'huge.mtx: its entries are so large' huge.mtx
refuses '--tolerance requires --rhs' a.mtx --tolerance 0.1
refuses 'from 1 to 512' a.mtx --widths 600
