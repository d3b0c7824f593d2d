#!/usr/bin/env bash
# Runs the script in $1 against a Slurm of one node on loopback, waits for its jobs, and stops it.
# $2 and $3 are free ports. Exit code 77 says that this machine cannot keep Slurm to loopback.
set -euo pipefail
# Slurm listens either everywhere or on the address of the host's name, so that must be loopback.
address=$(getent ahostsv4 "$(hostname)" | awk 'NR == 1 { print $1 }') || exit 77
[[ $address == 127.* ]] || exit 77

state=$(mktemp -d)
daemons=()
stop() {
  [ ${#daemons[@]} = 0 ] || kill "${daemons[@]}" 2>/dev/null || true
  wait
  rm -rf "$state"
}
trap stop EXIT

# Runs a command until it succeeds, for at most two minutes.
eventually() {
  for _ in $(seq 600); do
    if "$@" 2>/dev/null; then return; fi
    sleep 0.2
  done
  echo "gave up on: $*" >&2
  tail -n 20 "$state"/*.log >&2
  return 1
}
is_idle() { [ "$(sinfo --noheader --format=%t)" = idle ]; }
is_done() { jobs=$(squeue --noheader) && [ -z "$jobs" ]; }

head -c 128 /dev/urandom >"$state/key"
chmod 400 "$state/key"
munged --foreground --force --socket "$state/munge" --key-file "$state/key" \
  --pid-file "$state/munge.pid" --seed-file "$state/seed" 2>"$state/munged.log" &
daemons+=($!)
eventually test -S "$state/munge"

mkdir "$state/controller" "$state/node"
export SLURM_CONF=$state/slurm.conf
cat >"$SLURM_CONF" <<CONF
ClusterName=test
SlurmctldHost=$(hostname -s)($address)
SlurmctldPort=$2
SlurmdPort=$3
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
AuthInfo=socket=$state/munge
SlurmUser=$(id -un)
SlurmdUser=$(id -un)
StateSaveLocation=$state/controller
SlurmdSpoolDir=$state/node
SlurmctldPidFile=$state/controller.pid
SlurmdPidFile=$state/node.pid
ProctrackType=proctrack/pgid
TaskPlugin=task/none
MpiDefault=none
MailProg=/bin/true
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=batch_sched_delay=0,sched_min_interval=0
SlurmdParameters=config_overrides
NodeName=localhost NodeAddr=$address CPUs=8
PartitionName=all Nodes=localhost Default=YES
CONF
slurmctld -D 2>"$state/slurmctld.log" &
daemons+=($!)
slurmd -D -N localhost 2>"$state/slurmd.log" &
daemons+=($!)
eventually is_idle

bash -e "$1"
eventually is_done
