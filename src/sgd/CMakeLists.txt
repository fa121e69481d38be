target_sources(critbatch_core PRIVATE
  advance.c
  block.c
  delay.c
  engine.c
  exchange.c
  feed.c
  gradient.c
  local.c
  noise_scale.c
  observables.c
  sampler.c
  shuffle.c
  start.c
  sums.c
  update.c)
