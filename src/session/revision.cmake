# Writes the commit of SOURCE to the header OUTPUT, which is touched only when that changes.
# It runs at every build, since a commit changes no file that the build depends on.

set(revision "")
if(EXISTS ${SOURCE}/.git)
  execute_process(COMMAND git -C ${SOURCE} describe --always --dirty --abbrev=12 --exclude=*
                  OUTPUT_VARIABLE revision OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
endif()
file(CONFIGURE OUTPUT ${OUTPUT} CONTENT "#define CB_REVISION \"${revision}\"\n")
