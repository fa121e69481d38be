target_sources(critbatch_core PRIVATE
  command.c
  conflicts.c
  methods.c
  repeat.c
  settle.c
  study.c
  table.c
  unknown.c
  values.c
  write_back.c)
