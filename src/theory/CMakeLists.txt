target_sources(critbatch_core PRIVATE
  formulas.c)
