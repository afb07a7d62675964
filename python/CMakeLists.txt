# Builds an importable package in <build>/python, and installs it when a wheel is being made.
if(NOT SKBUILD AND NOT Python_EXECUTABLE AND EXISTS ${PROJECT_SOURCE_DIR}/.venv/bin/python)
  set(Python_EXECUTABLE ${PROJECT_SOURCE_DIR}/.venv/bin/python)
endif()
find_package(Python 3.10 QUIET COMPONENTS Interpreter Development.Module ${SKBUILD_SABI_COMPONENT})
if(Python_FOUND)
  execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
                  OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
  find_package(nanobind CONFIG QUIET)
endif()
if(NOT nanobind_FOUND)
  if(SKBUILD)
    message(FATAL_ERROR "accelscope: the wheel needs Python's headers (python3-dev) and nanobind")
  endif()
  message(STATUS "accelscope: building without the Python package (needs python3-dev and nanobind)")
  return()
endif()

set(package ${PROJECT_BINARY_DIR}/python/accelscope)
file(GLOB sources CONFIGURE_DEPENDS bindings/*.cpp)
nanobind_add_module(accelscope_python NB_STATIC STABLE_ABI NB_SUPPRESS_WARNINGS NB_DOMAIN accelscope
                    ${sources})
set_target_properties(accelscope_python PROPERTIES OUTPUT_NAME _core LIBRARY_OUTPUT_DIRECTORY ${package})
target_link_libraries(accelscope_python PRIVATE accelscope_internal accelscope_report)
add_dependencies(accelscope_python accelscope_inject)
target_include_directories(accelscope_python SYSTEM PRIVATE ${DLPACK_INCLUDE_DIR})
# Fewer symbols to bind make the import faster.
target_link_options(accelscope_python PRIVATE LINKER:--exclude-libs,ALL)

file(GLOB files CONFIGURE_DEPENDS accelscope/*)
file(MAKE_DIRECTORY ${package})
foreach(file ${files} ${PROJECT_SOURCE_DIR}/include)
  get_filename_component(name ${file} NAME)
  file(CREATE_LINK ${file} ${package}/${name} SYMBOLIC)
endforeach()

# Run this after changing a binding. A test checks that it was.
add_custom_target(
  python_stubs
  COMMAND ${Python_EXECUTABLE} -m nanobind.stubgen -q -m accelscope._core
          -i ${PROJECT_BINARY_DIR}/python -o ${CMAKE_CURRENT_SOURCE_DIR}/accelscope/_core.pyi
  DEPENDS accelscope_python)

if(SKBUILD)
  install(TARGETS accelscope_python accelscope_inject accelscope_twins LIBRARY DESTINATION accelscope)
  # The commands are outside the package, and look for it under their own prefix.
  install(TARGETS accelscope_inject accelscope_twins LIBRARY DESTINATION ${SKBUILD_DATA_DIR}/lib/accelscope)
  install(DIRECTORY ${PROJECT_SOURCE_DIR}/include DESTINATION accelscope)
  add_dependencies(accelscope_python ${ACCELSCOPE_COMMANDS})
  install(TARGETS ${ACCELSCOPE_COMMANDS} RUNTIME DESTINATION ${SKBUILD_SCRIPTS_DIR})
  if(ACCELSCOPE_BUNDLE)
    install(CODE "set(scripts_folder \"${SKBUILD_SCRIPTS_DIR}\")
                  set(library_folder \"${SKBUILD_DATA_DIR}/lib/accelscope\")")
    install(SCRIPT ${PROJECT_SOURCE_DIR}/cmake/Bundle.cmake)
  endif()
endif()
