target_sources(critbatch_core PRIVATE
  portable.c
  registry.c
  sparse.c
  subnormals.c)

# Only a kernel's own file gets its instruction set; registry.c chooses among them at run time.
if(CMAKE_SYSTEM_PROCESSOR MATCHES "^(x86_64|AMD64|amd64)$")
  target_sources(critbatch_core PRIVATE avx2.c avx512.c)
  set_source_files_properties(registry.c TARGET_DIRECTORY critbatch_core
    PROPERTIES COMPILE_DEFINITIONS CB_X86_KERNELS)
  set_source_files_properties(avx2.c TARGET_DIRECTORY critbatch_core
    PROPERTIES COMPILE_OPTIONS "-mavx2;-mfma;-ffp-contract=fast")
  set_source_files_properties(avx512.c TARGET_DIRECTORY critbatch_core
    PROPERTIES COMPILE_OPTIONS "-mavx512f;-mavx512dq;-mavx512vl;-mfma;-ffp-contract=fast")
endif()
