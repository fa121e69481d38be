target_sources(critbatch_core PRIVATE
  advice.c
  batches.c
  difference.c
  forecast.c
  knee.c
  lab.c
  ladder.c
  lane.c
  lineup.c
  logging.c
  machine.c
  predict_command.c
  resume.c
  run_command.c
  run_entry.c
  same_data.c
  session.c
  stats_command.c
  study.c
  sweep_command.c
  sweep_table.c
  trace.c
  trial.c
  tuning.c)

add_subdirectory(scaling)
