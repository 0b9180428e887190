# shellcheck shell=bash
# The share_accelerator example as a user runs it.

# shellcheck source=test/examples/common.sh
source "$(dirname "$0")/common.sh"

succeeds --threads 4 --jobs 5 --repeat 2
printed 'jobs: 20' 'check: passed'
printed 'bars at ceilings: saturated use 30%, blocking by priority 0 20 20 20 20 20' \
  'lowest bars: 3 4 4'
