#!/usr/bin/env bash
# usage: bench/trim-recording.sh FILE... >OUT.jsonl.gz
# Joins recordings for publishing: without ancestors, paths, the GPU's UUID and single links.
set -euo pipefail
gzip -dc "$@" | jq -c '
  del(.ancestors)
  | (.run.command, .devices[].processes[].command | strings) |= gsub("[^ ]*/"; "")
  | .devices[] |= (.uuid = "GPU-00000000-0000-4000-8000-00000000000\(.index)")
  | (.devices[].gpm | objects | .raw) |= with_entries(select(.key | test("^(NVLINK_L|NV(DEC|JPG|OFA)_)") | not))
' | gzip -9n
