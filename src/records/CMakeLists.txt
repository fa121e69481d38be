target_sources(critbatch_core PRIVATE
  outcome.c
  record.c
  run.c
  step_sizes.c
  summary.c
  sweep.c)
