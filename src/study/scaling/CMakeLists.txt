target_sources(critbatch_core PRIVATE
  advice.c
  cost_fit.c
  cost_model.c
  job_script.c
  merge.c
  placement.c
  plan.c
  planner.c
  scale.c
  scale_summary.c
  schedule.c
  step_cost.c
  timing.c)
