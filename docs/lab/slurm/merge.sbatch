#!/usr/bin/env bash
# Merges and publishes a night. Its exit code is the night's. `submit` passes the night's script and
# its flags, and holds this job back until every shard has ended.
#SBATCH --cpus-per-task=2
#SBATCH --mem=6G
#SBATCH --time=01:00:00
#SBATCH --requeue
#SBATCH --open-mode=append
set -u

# The only wait that is left is for a network file system to show what the shards wrote.
export JOB_COMPLETION_INDEX=$SHARDS WAIT_SECONDS=${WAIT_SECONDS:-60}
exec "$1" --jobs "$SLURM_CPUS_PER_TASK" "${@:2}"
