#!/bin/sh
# Writes the report of each job that used a GPU, from the store of gpmtop-record.service. In slurm.conf:
#   Epilog=/etc/slurm/slurm-epilog.sh
# Slurm drains a node whose epilog fails or hangs, so this always exits with 0, within 25 s.

# Only root may be able to write here. It may be shared by the nodes.
reports=/var/log/gpmtop
gpmtop=/usr/local/bin/gpmtop
# An epilog has no PATH.
export PATH=/usr/local/bin:/usr/bin:/bin

write_report() {
  report=$reports/$SLURM_JOB_ID.$SLURMD_NODENAME.txt
  (umask 022 && mkdir -p "$reports")
  umask 077
  # The recorder saves a job with the window in which it ends.
  sleep 2
  timeout --signal=KILL 20 "$gpmtop" report --job "$SLURM_JOB_ID" >"$report.new" &&
    chown "$SLURM_JOB_UID" "$report.new" && mv "$report.new" "$report"
  rm -f "$report.new"
}

# In the background, since no signal ends a wait for a file system that hangs.
write_report </dev/null >/dev/null 2>&1 &
timeout 24 tail --pid=$! --sleep-interval=0.2 -f /dev/null
exit 0
