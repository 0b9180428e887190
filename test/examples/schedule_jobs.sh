# shellcheck shell=bash
# The schedule_jobs example as a user runs it.

# shellcheck source=test/examples/common.sh
source "$(dirname "$0")/common.sh"

for policy in fifo las srsf cost-effective cost-effective-blind; do
  succeeds --policy "$policy"
  printed 'check: passed'
done

printf '%s\n' 'GPU0 GPU1' 'GPU0 X PIX' 'GPU1 PIX X' >node.txt
printf '%s\n' profile,gpus,nodes,step_s net,1,1,2 net,2,1,1 >profiles.csv
printf '%s\n' job,submit_s,profile,gpus,steps long,0,net,2,200 short,50,net,2,10 >jobs.csv
cluster=(--profiles profiles.csv --nodes 1 --topology node.txt)
succeeds jobs.csv "${cluster[@]}" --policy fifo
printed 'mean completion time: 230'
succeeds jobs.csv "${cluster[@]}" --policy srsf --repeat 2 --output runs.tsv
printed 'mean completion time: 185'
holds runs.tsv 'job\tstart\tend\tgpus\nlong\t0\t60\t0,1\nshort\t60\t100\t0,1\nlong\t120\t320\t0,1\n'

sed 's/50,net/50,web/' jobs.csv >unknown.csv
refuses "unknown.csv: line 3: the profile 'web' is unknown" unknown.csv "${cluster[@]}"
sed 's/2,200/3,200/' jobs.csv >large.csv
refuses "large.csv: line 2: the job 'long' needs 3 GPUs" large.csv "${cluster[@]}"
refuses 'kept.tsv is the input' jobs.csv --profiles kept.tsv
refuses '--profiles' jobs.csv
refuses '--policy' --policy lifo
refuses 'a round must' --round 0
