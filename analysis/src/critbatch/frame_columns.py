"""The columns that the manual promises of each frame. An archive leaves out what is null."""

ORIGIN = ("archive", "command", "status", "source")

_ALONG = (
    "run method batch alpha step rows_seen epochs error loss train_loss test_loss test_accuracy"
)
_TIMED = "method ranks batch step_seconds compute_seconds wait_seconds allreduce_seconds"
_TIMES = "method ranks batch seconds seconds_low seconds_high"
_CHOICE = f"{_TIMES} alpha beta speedup efficiency core_hours charged_core_hours"
_GRID = "method ranks batch seconds extrapolated"

COLUMNS = {
    "archives": "rows columns outputs test_rows checksum",
    "warnings": "code message",
    "columns": "column name mean scale",
    "outputs": "output class mean",
    "stats": "dimension d_eff b_c test_loss test_accuracy",
    "eigenvalues": "position eigenvalue",
    "solution": "output column name weight",
    "batches": "batch alpha_article gain alpha_safe alpha_max",
    "runs": "run method batch alpha beta alpha_max outcome steps_to_target rows_to_target "
    "rows_seen epochs seconds",
    "trajectories": f"{_ALONG} b_simple predicted_error predicted_loss predicted_train_loss "
    "predicted_test_loss predictor",
    "repeats": f"{_ALONG} repeat",
    "sweeps": "method target fit_status b_knee b_knee_low b_knee_high steps_min rows_at_batch_1 "
    "follows_form",
    "sweep_points": "method target batch alpha beta alpha_max outcome steps steps_low steps_high "
    "predicted_steps predictor rows_seen epochs run",
    "scale": "timings",
    "scale_updates": "method seconds",
    "scale_points": _TIMED,
    "scale_weak_points": _TIMED,
    "plan": f"{_CHOICE} recommendation ranks_limit",
    "plan_choices": _CHOICE,
    "plan_grid": _GRID,
    "plan_ties": _TIMES,
    "plan_methods": "method b_knee ranks_limit ranks_limit_reached",
    "plan_method_choices": _CHOICE,
    "plan_method_grid": _GRID,
}
