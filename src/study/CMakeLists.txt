target_sources(critbatch_core PRIVATE
  batches.c
  difference.c
  forecast.c
  knee.c
  lab.c
  machine.c
  resume.c
  same_data.c
  session.c
  stats_command.c
  study.c)
