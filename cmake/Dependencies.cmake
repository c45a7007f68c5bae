# Used by the build, and by the installed package, whose library is static.
if((CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 16) OR
   (CMAKE_CXX_COMPILER_ID STREQUAL Clang AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 22))
  message(FATAL_ERROR "lexsweep needs GCC 16 or Clang 22, but ${CMAKE_CXX_COMPILER} is version "
          "${CMAKE_CXX_COMPILER_VERSION}. Set CXX to a newer compiler, or see docs/installing.md.")
endif()
enable_language(C)  # FindHDF5 compiles a C program
set(MPI_CXX_SKIP_MPICXX ON)

find_package(Threads REQUIRED)
find_package(MPI REQUIRED COMPONENTS CXX)
find_package(HDF5 1.10.7 REQUIRED COMPONENTS C HL)
find_package(Boost 1.74 CONFIG REQUIRED COMPONENTS program_options)
find_package(yaml-cpp CONFIG REQUIRED)
find_package(hwy 1.0.3 CONFIG REQUIRED)

# Defines the imported target lexsweep::NAME for a library without a CMake package.
function(lexsweep_import name)
  find_library(LEXSWEEP_${name}_LIBRARY ${name} ${ARGN})
  find_path(LEXSWEEP_${name}_INCLUDE ${name}.h ${ARGN})
  if(LEXSWEEP_${name}_LIBRARY AND LEXSWEEP_${name}_INCLUDE AND NOT TARGET lexsweep::${name})
    add_library(lexsweep::${name} UNKNOWN IMPORTED)
    set_target_properties(lexsweep::${name} PROPERTIES
      IMPORTED_LOCATION "${LEXSWEEP_${name}_LIBRARY}"
      INTERFACE_INCLUDE_DIRECTORIES "${LEXSWEEP_${name}_INCLUDE}")
  endif()
endfunction()
lexsweep_import(utf8proc REQUIRED)

# yaml-cpp's target has had a namespace since 0.8.
if(NOT TARGET yaml-cpp::yaml-cpp)
  add_library(yaml-cpp::yaml-cpp INTERFACE IMPORTED)
  target_link_libraries(yaml-cpp::yaml-cpp INTERFACE yaml-cpp)
endif()
