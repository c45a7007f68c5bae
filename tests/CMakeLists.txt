find_package(GTest CONFIG REQUIRED)
include(GoogleTest)

# Exposes the library's private headers to tests.
add_library(lexsweep_internal INTERFACE)
target_include_directories(lexsweep_internal INTERFACE ${PROJECT_SOURCE_DIR}/src .)
target_link_libraries(lexsweep_internal INTERFACE lexsweep::lexsweep hwy::hwy
                      nlohmann_json::nlohmann_json)

file(GLOB unit_sources CONFIGURE_DEPENDS unit/*.cpp)
add_executable(unit_tests ${unit_sources} support/simulate.cpp support/virtual_cluster.cpp
               support/local_ranks.cpp support/uneven_sweep.cpp)
set_target_properties(unit_tests PROPERTIES UNITY_BUILD ${LEXSWEEP_UNITY} UNITY_BUILD_BATCH_SIZE 0)
target_link_libraries(unit_tests PRIVATE lexsweep_internal GTest::gmock_main)
target_compile_definitions(unit_tests PRIVATE LEXSWEEP_SOURCE="${PROJECT_SOURCE_DIR}")
# Optimising the tests themselves takes longer than it saves.
target_compile_options(unit_tests PRIVATE -O1)
gtest_discover_tests(unit_tests DISCOVERY_MODE PRE_TEST)

# The lexsweep executable plus test models that throw, crash, sleep or return immediately.
add_executable(lexsweep_test_models support/test_models.cpp)
target_link_libraries(lexsweep_test_models PRIVATE lexsweep::lexsweep)

# The lexsweep executable plus a model with known population means.
add_executable(lexsweep_calibration calibration/model.cpp)
target_link_libraries(lexsweep_calibration PRIVATE lexsweep::lexsweep)

# The reference language game, compiled with the flags that define the benchmark baseline.
add_executable(reference_game reference/language_game.cpp)
target_compile_options(reference_game PRIVATE -O3 -march=native)

# Benchmarks on a virtual clock. They are built on request: --target simulations.
add_executable(scale_simulation EXCLUDE_FROM_ALL bench/scale_simulation.cpp
               support/virtual_cluster.cpp)
target_link_libraries(scale_simulation PRIVATE lexsweep_internal)
add_executable(uneven_simulation EXCLUDE_FROM_ALL bench/uneven_simulation.cpp
               support/uneven_sweep.cpp)
target_link_libraries(uneven_simulation PRIVATE lexsweep_internal)
add_executable(adaptive_simulation EXCLUDE_FROM_ALL bench/adaptive_simulation.cpp)
target_link_libraries(adaptive_simulation PRIVATE lexsweep_internal)
add_custom_target(simulations)
add_dependencies(simulations scale_simulation uneven_simulation adaptive_simulation)

# With Clang and -DCMAKE_CXX_FLAGS=-fsanitize=fuzzer-no-link,address these are libFuzzer programs.
# Otherwise they are compiled but not linked, to detect API changes.
file(GLOB fuzzers CONFIGURE_DEPENDS fuzz/*.cpp)
foreach(source ${fuzzers})
  cmake_path(GET source STEM name)
  if(CMAKE_CXX_FLAGS MATCHES fuzzer-no-link)
    add_executable(${name} ${source})
    target_link_options(${name} PRIVATE -fsanitize=fuzzer)
  else()
    add_library(${name} OBJECT ${source})
    target_compile_options(${name} PRIVATE -O0)
  endif()
  target_link_libraries(${name} PRIVATE lexsweep_internal)
endforeach()
