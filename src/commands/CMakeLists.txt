target_sources(critbatch_core PRIVATE
  diff.c
  dispatch.c
  in_session.c
  list.c
  plan.c
  predict.c
  run.c
  scale.c
  show.c
  stats.c
  study.c
  sweep.c)
