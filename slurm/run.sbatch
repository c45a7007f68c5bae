#!/bin/bash
#SBATCH --open-mode=append
#SBATCH --requeue
#
# Runs a lexsweep job to completion, resuming after time limits, pre-emption and rank failures.
#
#   sbatch --ntasks=64 --time=4:00:00 run.sbatch JOB RESULTS [options of `lexsweep run`]
#
# With --array=0-9, each task runs one shard, and the last task to exit merges them into RESULTS.
# LEXSWEEP is the path of the executable, and LEXSWEEP_LAUNCHER the command that launches its ranks.
# `lexsweep submit` replaces the next line with the study's settings.
# SETTINGS

exec "${LEXSWEEP:-lexsweep}" attempt --script "$0" -- "$@"
