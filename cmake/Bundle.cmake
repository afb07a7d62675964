# The last step of packing a wheel. What lies outside the package gets copies of the shared
# libraries that manylinux does not promise. auditwheel does that for the package, but would start
# the commands through Python, which changes the signals and locale that a recorded program inherits.
file(GLOB commands ${scripts_folder}/*)
file(GLOB injected ${library_folder}/*)
file(GET_RUNTIME_DEPENDENCIES EXECUTABLES ${commands} MODULES ${injected}
     RESOLVED_DEPENDENCIES_VAR libraries
     PRE_EXCLUDE_REGEXES "^ld-linux" "^lib(c|m|dl|rt|pthread|gcc_s|stdc\\+\\+|z)\\.so")

function(patchelf)
  execute_process(COMMAND patchelf ${ARGN} COMMAND_ERROR_IS_FATAL ANY)
endfunction()

# Under its own name, a copy would take the place of the one that a recorded program loads.
foreach(library ${libraries})
  cmake_path(GET library FILENAME name)
  file(COPY_FILE ${library} ${library_folder}/accelscope-${name})
  patchelf(--set-soname accelscope-${name} ${library_folder}/accelscope-${name})
  list(APPEND renaming --replace-needed ${name} accelscope-${name})
endforeach()

file(GLOB all_libraries ${library_folder}/*)
patchelf(${renaming} ${commands} ${all_libraries})
patchelf(--set-rpath $ORIGIN ${all_libraries})
# The first is their place once installed, and the second their place inside the wheel.
patchelf(--set-rpath $ORIGIN/../lib/accelscope:$ORIGIN/../data/lib/accelscope ${commands})
