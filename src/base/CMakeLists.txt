target_sources(critbatch_core PRIVATE
  collective.c
  context.c
  memory.c
  random.c
  text.c
  tree.c
  tree_broadcast.c
  tree_read.c)
