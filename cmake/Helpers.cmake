# Adds each folder of the calling directory that has a CMakeLists.txt.
macro(accelscope_add_folders)
  file(GLOB parts CONFIGURE_DEPENDS */CMakeLists.txt)
  foreach(part ${parts})
    get_filename_component(directory ${part} DIRECTORY)
    add_subdirectory(${directory})
  endforeach()
endmacro()

# Adds every .cpp file in and below the calling directory to a target.
function(accelscope_glob_sources target)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/*.cpp)
  target_sources(${target} PRIVATE ${sources})
endfunction()

# Builds a file into a target as `std::string_view accelscope::embedded::<name>()`.
# A zero byte follows the data, so text can go to C interfaces.
function(accelscope_embed target name file)
  set(source ${PROJECT_BINARY_DIR}/embedded/${name}.cpp)
  configure_file(${PROJECT_SOURCE_DIR}/cmake/embedded.cpp.in ${source} @ONLY)
  set_source_files_properties(${source} TARGET_DIRECTORY ${target} PROPERTIES OBJECT_DEPENDS ${file})
  target_sources(${target} PRIVATE ${source})
endfunction()
