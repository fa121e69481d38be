add_executable(critbatch_cli
  console.c
  help.c
  launch.c
  main.c
  options/guide.c
  options/invocation.c
  options/numbers.c
  options/parse.c
  options/settle.c
  options/table.c
  options/unknown.c
  options/values.c
  print/json.c
  print/page.c
  signals.c)
set_target_properties(critbatch_cli PROPERTIES OUTPUT_NAME critbatch)
target_link_libraries(critbatch_cli PRIVATE critbatch_core PkgConfig::POPT PkgConfig::JANSSON)
