# `cmake --install`: programs, their manual, headers, both libraries, a CMake package and
# pkg-config files.
include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

set(installed accelscope accelscope_c accelscope_worker ${ACCELSCOPE_COMMANDS})
add_custom_target(accelscope_installed)
add_dependencies(accelscope_installed ${installed})
install(TARGETS ${installed})
# Programs find it from their own folder, so its place does not follow CMAKE_INSTALL_LIBDIR.
install(TARGETS accelscope_inject accelscope_twins LIBRARY DESTINATION lib/accelscope)
# The command describes itself, which it cannot do when built for another machine.
function(accelscope_install_printed command name folder)
  set(file ${PROJECT_BINARY_DIR}/package/${name})
  install(CODE "file(REMOVE \"${file}\")  # An earlier install may have run as root.
                execute_process(COMMAND \"$<TARGET_FILE:accelscope_cli>\" ${command}
                                OUTPUT_FILE \"${file}\" COMMAND_ERROR_IS_FATAL ANY)")
  install(FILES ${file} DESTINATION ${folder})
endfunction()
if(NOT CMAKE_CROSSCOMPILING)
  accelscope_install_printed(manual accelscope.1 ${CMAKE_INSTALL_MANDIR}/man1)
  accelscope_install_printed(completion accelscope ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)
endif()
install(DIRECTORY include/ DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY deploy DESTINATION ${CMAKE_INSTALL_DATADIR}/accelscope)

# The static library needs these. The system's are named in place, and fetched ones are installed
# beside it, which is why the package is written here and not by install(EXPORT).
set(yaml yaml-cpp)
if(TARGET yaml-cpp::yaml-cpp)
  set(yaml yaml-cpp::yaml-cpp)
endif()
foreach(dependency fmt::fmt ${yaml} ${ZSTD_LIBRARY} ZLIB::ZLIB)
  set(file ${dependency})
  if(TARGET ${dependency})
    set(file $<TARGET_LINKER_FILE:${dependency}>)
    get_target_property(is_system ${dependency} IMPORTED)
    if(NOT is_system)
      install(FILES ${file} DESTINATION ${CMAKE_INSTALL_LIBDIR}/accelscope)
      set(file "\${libdir}/accelscope/$<TARGET_LINKER_FILE_NAME:${dependency}>")
    endif()
  endif()
  string(APPEND ACCELSCOPE_LINKED " ${file}")
endforeach()

# Every path is relative to the library's folder, so an installed tree can be moved.
file(RELATIVE_PATH ACCELSCOPE_TO_INCLUDE ${CMAKE_INSTALL_FULL_LIBDIR} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
file(RELATIVE_PATH ACCELSCOPE_TO_BIN ${CMAKE_INSTALL_FULL_LIBDIR} ${CMAKE_INSTALL_FULL_BINDIR})
function(accelscope_install_template name folder)
  set(output ${PROJECT_BINARY_DIR}/package/${name})
  file(READ ${PROJECT_SOURCE_DIR}/cmake/${name}.in text)
  string(CONFIGURE "${text}" text @ONLY)
  file(GENERATE OUTPUT ${output} CONTENT "${text}")
  install(FILES ${output} DESTINATION ${CMAKE_INSTALL_LIBDIR}/${folder})
endfunction()
accelscope_install_template(accelscope-config.cmake cmake/accelscope)
accelscope_install_template(accelscope.pc pkgconfig)
accelscope_install_template(accelscope-c.pc pkgconfig)

set(version_file ${PROJECT_BINARY_DIR}/package/accelscope-config-version.cmake)
write_basic_package_version_file(${version_file} COMPATIBILITY AnyNewerVersion)
install(FILES ${version_file} DESTINATION ${CMAKE_INSTALL_LIBDIR}/cmake/accelscope)

# pkg-config cannot pass a quoted definition through a shell, so a header tells worker.hpp where
# accelscope-worker went. The prefix is final only now.
install(CODE "
  cmake_path(ABSOLUTE_PATH CMAKE_INSTALL_PREFIX OUTPUT_VARIABLE bin)
  cmake_path(APPEND bin \"${CMAKE_INSTALL_BINDIR}\")
  file(REMOVE \"${PROJECT_BINARY_DIR}/package/program_dir.h\")
  file(WRITE \"${PROJECT_BINARY_DIR}/package/program_dir.h\"
       \"#define ACCELSCOPE_PROGRAM_DIR \\\"\${bin}\\\"\\n\")")
install(FILES ${PROJECT_BINARY_DIR}/package/program_dir.h
        DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/accelscope)
