target_sources(critbatch_core PRIVATE
  algebra.c
  formulas.c
  stats/exact.c
  stats/factor.c
  stats/gram.c
  stats/lsqr.c
  stats/matrix_free.c
  stats/pass.c
  stats/radius.c
  stats/solution.c
  stats/spectrum.c
  stats/stats.c
  stats/units.c)
