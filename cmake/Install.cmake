include(CMakePackageConfigHelpers)
set(package_directory ${CMAKE_INSTALL_LIBDIR}/cmake/lexsweep)

# The RPATH resolves libraries from conda or environment modules without LD_LIBRARY_PATH.
set_target_properties(lexsweep PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
install(TARGETS lexsweep)
install(TARGETS lexsweep_library EXPORT lexsweepTargets)
install(EXPORT lexsweepTargets NAMESPACE lexsweep:: DESTINATION ${package_directory})
write_basic_package_version_file(lexsweepConfigVersion.cmake COMPATIBILITY SameMajorVersion)
install(FILES cmake/lexsweepConfig.cmake cmake/Dependencies.cmake
              ${PROJECT_BINARY_DIR}/lexsweepConfigVersion.cmake DESTINATION ${package_directory})
install(DIRECTORY include/lexsweep TYPE INCLUDE)
install(DIRECTORY jobs slurm examples DESTINATION ${CMAKE_INSTALL_DATADIR}/lexsweep
        USE_SOURCE_PERMISSIONS PATTERN "*.h5" EXCLUDE PATTERN build EXCLUDE)
install(PROGRAMS scripts/experiment_design.py scripts/from_xslmodels.R scripts/tabletop_corpora.py
                 scripts/zipf_corpus.py DESTINATION ${CMAKE_INSTALL_DATADIR}/lexsweep/scripts)
set(python_directory lib/python3/dist-packages)
install(DIRECTORY analysis/lexsweep DESTINATION ${python_directory} PATTERN __pycache__ EXCLUDE)
# Debian's Python searches that directory only under /usr. For other prefixes (/usr/local, ~/.local,
# a conda environment), create a symlink in the first site directory under the prefix.
install(CODE "set(python_directory ${python_directory})")
install(CODE [[
  execute_process(COMMAND python3 -c "import site; print(*site.getsitepackages(), site.USER_SITE, sep=';')"
                  OUTPUT_VARIABLE site_directories OUTPUT_STRIP_TRAILING_WHITESPACE)
  file(REAL_PATH "${CMAKE_INSTALL_PREFIX}" prefix)
  foreach(site_directory IN LISTS site_directories)
    string(FIND "${site_directory}" "${prefix}/lib/" match_index)
    if(match_index EQUAL 0 AND "$ENV{DESTDIR}" STREQUAL "")
      if(NOT EXISTS "${site_directory}/lexsweep")
        file(MAKE_DIRECTORY "${site_directory}")
        file(CREATE_LINK "${prefix}/${python_directory}/lexsweep" "${site_directory}/lexsweep" SYMBOLIC)
      endif()
      break()
    endif()
  endforeach()
]])
install(DIRECTORY docs TYPE DOC)
install(FILES README.md LICENSE CHANGELOG.md CITATION.cff TYPE DOC)

set(CPACK_GENERATOR DEB)
# The distribution's libstdc++ is older than the compiler's, so the package bundles a copy. The
# absolute RPATH entry is for the copy of the executable that `submit` creates.
execute_process(COMMAND ${CMAKE_CXX_COMPILER} -print-file-name=libstdc++.so.6
                OUTPUT_VARIABLE cxx_runtime OUTPUT_STRIP_TRAILING_WHITESPACE)
file(REAL_PATH "${cxx_runtime}" cxx_runtime)
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/cxx_runtime)
file(COPY_FILE "${cxx_runtime}" ${PROJECT_BINARY_DIR}/cxx_runtime/libstdc++.so.6 ONLY_IF_DIFFERENT)
set(CPACK_INSTALLED_DIRECTORIES ${PROJECT_BINARY_DIR}/cxx_runtime usr/lib/lexsweep)
set_target_properties(lexsweep PROPERTIES INSTALL_RPATH "$ORIGIN/../lib/lexsweep;/usr/lib/lexsweep")
set(CPACK_PACKAGE_CONTACT "The lexsweep maintainers")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_DEPENDS "openmpi-bin, python3, python3-xarray, python3-h5netcdf, \
python3-h5py, python3-matplotlib, python3-scipy, python3-jinja2, python3-cloudpickle")
# Build dependencies of a user-defined C++ model.
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "make, libopenmpi-dev, libhdf5-dev, \
libboost-program-options-dev, libyaml-cpp-dev, libhwy-dev, libutf8proc-dev")
include(CPack)
