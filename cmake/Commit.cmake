# Runs at every build. HEADER is rewritten, forcing recompilation, only if VERSION or the commit changes.
set(commit "")
if(EXISTS "${SOURCE}/.git")
  execute_process(COMMAND git describe --always --dirty --abbrev=12 --exclude "*"
                  WORKING_DIRECTORY "${SOURCE}" OUTPUT_VARIABLE commit
                  OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
endif()
if(NOT commit)
  set(commit unknown)
endif()
file(CONFIGURE OUTPUT "${HEADER}" CONTENT
     "#define LEXSWEEP_VERSION \"${VERSION}\"\n#define LEXSWEEP_COMMIT \"${commit}\"\n")
