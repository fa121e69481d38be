target_sources(critbatch_core PRIVATE
  machine.c
  resume.c
  same_experiment.c
  session.c
  workers.c)
