# The injected library loads this one from its own folder, to look inside kernels.
add_library(accelscope_twins MODULE)
accelscope_glob_sources(accelscope_twins)
target_link_libraries(accelscope_twins PRIVATE accelscope_internal)
target_link_options(accelscope_twins PRIVATE LINKER:-z,nodelete
                    LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
set_target_properties(accelscope_twins PROPERTIES
                      LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/accelscope
                      LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
if(NOT ACCELSCOPE_SANITIZE)
  add_dependencies(accelscope_inject accelscope_twins)
endif()
