# shellcheck shell=bash
# The place_job example as a user runs it.

# shellcheck source=test/examples/common.sh
source "$(dirname "$0")/common.sh"

succeeds --gpus 4 --repeat 2
printed 'check: passed'

printf '%s\n' 'GPU0 GPU1 GPU2' 'GPU0 X SYS NV2' 'GPU1 SYS X PIX' 'GPU2 NV2 PIX X' >node.txt
succeeds node.txt --gpus 2
printed 'slowest link: NV2' 'node 0: CUDA_DEVICE_ORDER=PCI_BUS_ID CUDA_VISIBLE_DEVICES=0,2'
succeeds --busy 0,4 node.txt --nodes 2 --gpus 4 --output devices.tsv
printed 'gpus: 1,2,3,5' 'slowest link: network'
holds devices.tsv 'node\tdevices\n0\t1,2\n1\t0,2\n'

sed 's/ PIX$//' node.txt >ragged.txt
refuses 'ragged.txt: line 3: the matrix is ragged' ragged.txt
refuses 'needs 4 GPUs' node.txt --gpus 4
refuses 'only 1 are free' node.txt --busy 0,1
refuses 'no GPU 3' node.txt --busy 3
