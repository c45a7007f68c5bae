include("${CMAKE_CURRENT_LIST_DIR}/Dependencies.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/lexsweepTargets.cmake")

# Compiles the install prefix into the user's executable, so that it can locate the Python package.
get_target_property(lexsweep_headers lexsweep::lexsweep INTERFACE_INCLUDE_DIRECTORIES)
cmake_path(GET lexsweep_headers PARENT_PATH lexsweep_prefix)
file(CONFIGURE OUTPUT "${CMAKE_BINARY_DIR}/lexsweep_prefix.cpp" @ONLY CONTENT
     [[extern "C" const char* const lexsweep_installed_prefix = R"(@lexsweep_prefix@)";]])
set_property(TARGET lexsweep::lexsweep PROPERTY INTERFACE_SOURCES "${CMAKE_BINARY_DIR}/lexsweep_prefix.cpp")

# Default to Release: an unoptimised model is many times slower, with no diagnostic.
if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
