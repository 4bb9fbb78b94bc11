#!/usr/bin/env bash
# usage: bench/record-demo.sh >assets/demo.jsonl.gz
# Records the demo: bursts that swing the clock, a starved job, that job fixed, and a hang.
# It needs nvcc, PyTorch, py-spy and jq.
set -euo pipefail
folder=$(mktemp -d)
trap 'rm -r "$folder"' EXIT
record() { bin/gpmtop run -o "$folder/$1.jsonl.gz" -- "${@:2}" >&2; }

nvcc -O2 -arch=native -o "$folder/load" bench/load.cu
python3 bench/causes/jobs.py images
# The card sleeps about 2 s after each burst's process exits.
echo "for _ in 1 2 3 4 5 6; do $folder/load burst 1 burn:132:2000; sleep 3.5; done" >"$folder/bursts.sh"
record 1 sh "$folder/bursts.sh"
record 2 python3 bench/causes/jobs.py few-workers 40
WORKERS=14 record 3 python3 bench/causes/jobs.py few-workers-fixed 12
record 4 python3 bench/causes/ranks.py hang 36
bench/trim-recording.sh "$folder"/*.jsonl.gz
