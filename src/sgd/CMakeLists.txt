target_sources(critbatch_core PRIVATE
  advance.c
  block.c
  engine.c
  feed.c
  gradient.c
  measure.c
  sampler.c
  start.c)
