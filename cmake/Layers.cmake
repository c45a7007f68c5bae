# lexsweep_layer(DIRECTORY [USES DIRECTORY...] [LIBRARIES TARGET...])
#
# Defines an object library for src/DIRECTORY and adds it to lexsweep_library. Its include path has a
# symlink to each directory in USES instead of src/, so that any other include fails to compile.
function(lexsweep_layer directory)
  cmake_parse_arguments(PARSE_ARGV 1 layer "" "" "USES;LIBRARIES")
  string(REPLACE / _ target lexsweep_${directory})
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/src/${directory}/*.cpp)
  add_library(${target} OBJECT ${sources})
  # A unity build is several times as fast, since parsing headers dominates the compile time.
  set_target_properties(${target} PROPERTIES UNITY_BUILD ${LEXSWEEP_UNITY} UNITY_BUILD_BATCH_SIZE 0)

  set(include_root ${PROJECT_BINARY_DIR}/layers/${target}/src)
  cmake_path(GET directory PARENT_PATH parent)
  file(MAKE_DIRECTORY ${include_root}/${parent})
  file(CREATE_LINK ${PROJECT_SOURCE_DIR}/src/${directory} ${include_root}/${directory} SYMBOLIC)
  target_include_directories(${target} PUBLIC ${include_root} ${PROJECT_SOURCE_DIR}/include PRIVATE ${generated})
  target_include_directories(${target} SYSTEM PRIVATE ${LEXSWEEP_xxhash_INCLUDE})
  # The first two flags allow inline sqrt and more loop vectorisation. They do not affect results.
  target_compile_options(${target} PRIVATE -fno-math-errno -fno-trapping-math -ffp-contract=off)

  list(TRANSFORM layer_USES REPLACE / _)
  list(TRANSFORM layer_USES PREPEND lexsweep_)
  target_link_libraries(${target} PUBLIC ${layer_USES}
    PRIVATE ${layer_LIBRARIES} nlohmann_json::nlohmann_json cereal::cereal)
  target_sources(lexsweep_library PRIVATE $<TARGET_OBJECTS:${target}>)
  target_link_libraries(lexsweep_library PRIVATE ${layer_LIBRARIES})
endfunction()
