# shellcheck shell=bash
# The fpgrowth example as a user runs it.

# shellcheck source=test/examples/common.sh
source "$(dirname "$0")/common.sh"

# Rows come in any order, so sort those under the header.
holds_rows() {
  (head -1 "$1" && tail -n +2 "$1" | LC_ALL=C sort) >sorted.tsv
  holds sorted.tsv "$2"
}

succeeds
printed 'check: passed'

printf 'tea;=jam\r\n\r\n tea ;=jam;"a,b"\r\ntea\r\nrye\r\n' >shop.csv
succeeds shop.csv --min-support 0.5 --rules 1 --output sets.tsv --rules-output rules.tsv --repeat 2
printed 'baskets: 4' 'itemsets: 3' 'rules: 1'
holds_rows sets.tsv "support\titem1\titem2\n2\t'=jam\n2\t'=jam\ttea\n3\ttea\n"
measures='support\tconfidence\tlift\tleverage\tconviction'
holds rules.tsv "antecedent\tconsequent\t$measures\n'=jam\ttea\t2\t1\t1.3333333333333333\t0.125\tinf\n"
succeeds shop.csv --min-count 1 --maximal --rules 1
printed 'itemsets: 2' 'rules: 6'
succeeds shop.csv --min-count 1 --closed --max-length 2 --memory 1MiB
printed 'itemsets: 3'
succeeds shop.csv --top 1 --output sets.tsv
holds sets.tsv 'support\titem1\n3\ttea\n'
"${example[@]}" shop.csv --top 1 --output /dev/stdout 2>err | cat >out
printed $'3\ttea'
succeeds shop.csv --min-count 1 --shard 7 8
printed 'itemsets: 0'

seq -s ' ' 60 >long.dat
succeeds long.dat --min-count 1
printed 'itemsets: 1152921504606846975'
refuses 'no room for 1152921504606846975 itemsets' long.dat --min-count 1
printf '1 2\n3 x\n' >bad.dat
refuses 'bad.dat: line 2' bad.dat --min-count 1
refuses 'give --min-count or --min-support' shop.csv
refuses '--top does not limit the rules' shop.csv --top 10 --rules 0.5
refuses '--min-count' shop.csv --min-count 0
refuses 'min_support' shop.csv --min-support 1.5
refuses 'min_confidence' shop.csv --min-count 1 --rules 80
refuses 'excludes' shop.csv --min-count 1 --closed --maximal
refuses 'the same file' shop.csv --min-count 1 --rules 1 --rules-output ./kept.tsv
