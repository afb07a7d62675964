# A shared library that exports the C API alone, so that C programs and other languages need no C++.
add_library(accelscope_c SHARED)
add_library(accelscope::c ALIAS accelscope_c)
accelscope_glob_sources(accelscope_c)
set_target_properties(accelscope_c PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION 0
                                              LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
target_include_directories(accelscope_c PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
target_link_libraries(accelscope_c PRIVATE accelscope_internal)
target_link_options(accelscope_c PRIVATE LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
add_dependencies(accelscope_c accelscope_worker accelscope_inject)
