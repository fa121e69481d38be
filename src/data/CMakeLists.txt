target_sources(critbatch_core PRIVATE
  arrays.c
  bins.c
  check_values.c
  classes.c
  column_range.c
  columns.c
  files.c
  generator.c
  generator_spec.c
  held_out.c
  load.c
  norms.c
  pass.c
  preprocess.c
  raw.c
  rebalance.c
  regroup.c
  scores.c
  selection.c
  shard.c
  sparse_products.c
  stack.c
  test_columns.c
  system.c)

add_subdirectory(formats)
