cmake_minimum_required(VERSION 4.4)
project(lexsweep VERSION 0.7.0 LANGUAGES C CXX
        DESCRIPTION "Parameter sweeps of word-learning models, on a laptop or under Slurm")

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
option(LEXSWEEP_TESTS "Build the tests and benchmarks" OFF)
option(LEXSWEEP_UNITY "Compile each directory of src as one translation unit" ON)
set(CMAKE_CXX_STANDARD 23)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

include(GNUInstallDirs)
include(cmake/Dependencies.cmake)
find_package(nlohmann_json 3.11 CONFIG REQUIRED)
find_package(cereal CONFIG REQUIRED)
find_path(LEXSWEEP_xxhash_INCLUDE xxhash.h REQUIRED)
add_compile_options(-Wall -Wextra -Wpedantic -Wshadow)

set(generated ${PROJECT_BINARY_DIR}/generated)
add_custom_target(lexsweep_commit BYPRODUCTS ${generated}/lexsweep_build.hpp VERBATIM
  COMMAND ${CMAKE_COMMAND} -DSOURCE=${PROJECT_SOURCE_DIR} -DVERSION=${PROJECT_VERSION}
          -DHEADER=${generated}/lexsweep_build.hpp -P ${PROJECT_SOURCE_DIR}/cmake/Commit.cmake)

# Embeds the file `source` as a string literal in the header `name`, so that the executable is
# self-contained.
function(lexsweep_embed source name)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${source})
  file(READ ${source} text)
  file(CONFIGURE OUTPUT ${generated}/${name} CONTENT "R\"embedded(@text@)embedded\"\n" @ONLY)
endfunction()
lexsweep_embed(slurm/run.sbatch run_sbatch.inc)
lexsweep_embed(src/external/start.py start_py.inc)
lexsweep_embed(src/external/model.R model_r.inc)

# An uninstalled executable loads its Python package from this directory.
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/python)
file(CREATE_LINK ${PROJECT_SOURCE_DIR}/analysis/lexsweep ${PROJECT_BINARY_DIR}/python/lexsweep SYMBOLIC)

# Static, so that a queued study depends only on its copy of the executable.
add_library(lexsweep_library STATIC src/program.cpp)
add_library(lexsweep::lexsweep ALIAS lexsweep_library)
set_target_properties(lexsweep_library PROPERTIES OUTPUT_NAME lexsweep EXPORT_NAME lexsweep)
target_include_directories(lexsweep_library
  PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
         $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
target_compile_features(lexsweep_library PUBLIC cxx_std_23)
# Fused multiply-add would make results depend on the CPU, in both user and built-in models.
target_compile_options(lexsweep_library PUBLIC -ffp-contract=off)
# std::format needs helpers from GCC 13's runtime. R puts the system's older libgcc_s first in
# LD_LIBRARY_PATH, so they are linked statically.
target_link_libraries(lexsweep_library PUBLIC gcc)
# The log records the build ID. DT_RUNPATH lets LD_LIBRARY_PATH select snapshots of shared libraries.
target_link_options(lexsweep_library PUBLIC LINKER:--build-id LINKER:--enable-new-dtags)

# Each directory of src/, the directories that it may include, and its private libraries.
include(cmake/Layers.cmake)
lexsweep_layer(base LIBRARIES lexsweep::utf8proc)
lexsweep_layer(stats USES base)
lexsweep_layer(study USES stats)
lexsweep_layer(engine USES study)
lexsweep_layer(claims USES study)
lexsweep_layer(search USES claims)
lexsweep_layer(models/language_game LIBRARIES hwy::hwy)
lexsweep_layer(corpus)
lexsweep_layer(learners USES corpus)
lexsweep_layer(models/word_learning USES learners)
lexsweep_layer(models/word_experiments USES learners)
lexsweep_layer(external USES engine)
lexsweep_layer(robot USES base learners)
lexsweep_layer(slurm USES study)
lexsweep_layer(job USES claims slurm LIBRARIES yaml-cpp::yaml-cpp)
lexsweep_layer(results USES search LIBRARIES hdf5::hdf5_hl hdf5::hdf5)
lexsweep_layer(migration USES results)
lexsweep_layer(transport USES engine LIBRARIES MPI::MPI_CXX)
lexsweep_layer(run USES migration transport)
lexsweep_layer(query USES run job)
lexsweep_layer(cli USES job query run robot external LIBRARIES Boost::program_options)
# Highway includes this file once for each instruction set.
set_source_files_properties(src/models/language_game/kernels.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
add_dependencies(lexsweep_base lexsweep_commit)
target_include_directories(lexsweep_library PRIVATE src)
target_link_libraries(lexsweep_library PRIVATE Threads::Threads)

add_executable(lexsweep src/main.cpp)
target_link_libraries(lexsweep PRIVATE lexsweep::lexsweep)

if(PROJECT_IS_TOP_LEVEL)
  include(cmake/Install.cmake)
endif()
if(LEXSWEEP_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
