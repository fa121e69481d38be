target_sources(critbatch_core PRIVATE
  capacity.c
  collective.c
  context.c
  fields.c
  files.c
  memory.c
  random.c
  tree_broadcast.c
  tree_read.c
  tree_write.c)
