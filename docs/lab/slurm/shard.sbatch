#!/usr/bin/env bash
# One shard of a night, as a task of a job array. `submit` passes the night's script and its flags.
# The time is a little past SHARD_SECONDS, so that a shard that is cut short can write its report.
#SBATCH --cpus-per-task=2
#SBATCH --mem=6G
#SBATCH --time=02:30:00
#SBATCH --requeue
#SBATCH --open-mode=append
set -u

# Slurm ends a job that is cancelled, preempted or out of time with SIGTERM. The trap makes this
# shell wait for the report, since Slurm kills what is left once the shell is gone.
declare -i stopped=0 status=0
trap 'stopped=1' TERM
JOB_COMPLETION_INDEX=$SLURM_ARRAY_TASK_ID "$1" --jobs "$SLURM_CPUS_PER_TASK" "${@:2}" || status=$?

# Slurm starts a task again by itself after preemption or the loss of a node, but not after a kill.
if ((status > 128 && !stopped && ${SLURM_RESTART_COUNT:-0} < 2)); then
    echo "The shard was killed by signal $((status - 128)), and asks to be started again." >&2
    # Not SLURM_JOB_ID: for one of the tasks, that names the whole array.
    scontrol requeue "${SLURM_ARRAY_JOB_ID}_$SLURM_ARRAY_TASK_ID"
fi
exit "$status"
