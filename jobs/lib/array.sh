# shellcheck shell=bash
# Shares out a list among the tasks of a job array.

# Copies the lines of its input that are this task's. The tasks take them in turn, so that an array
# of any length covers them all.
own_lines() {
    local first=${SLURM_ARRAY_TASK_MIN:-0} tasks=${SLURM_ARRAY_TASK_COUNT:-1}
    ((${SLURM_ARRAY_TASK_MAX:-0} - first + 1 == tasks)) ||
        die 2 "the array must be one range without gaps, such as --array=0-7"
    sed -n "$((${SLURM_ARRAY_TASK_ID:-0} - first + 1))~${tasks}p"
}
