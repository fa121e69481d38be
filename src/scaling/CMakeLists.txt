target_sources(critbatch_core PRIVATE
  choices.c
  cost_fit.c
  cost_model.c
  explanation.c
  job_script.c
  merge.c
  placement.c
  planner.c
  rank_counts.c
  recommendation.c
  runs_table.c
  scale_summary.c
  step_cost.c
  step_work.c
  timing.c
  timing_grid.c)
