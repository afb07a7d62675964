# System packages come first. A missing one is fetched at a pinned version.
include(FetchContent)
find_package(Threads REQUIRED)

# With TARGET, the project in FOLDER (the top by default) is added to define it. Its own install
# rules are left out, so that it cannot shadow a user's copy.
function(accelscope_fetch name repository tag)
  cmake_parse_arguments(PARSE_ARGV 3 arg "" "TARGET;FOLDER" "")
  FetchContent_Declare(${name} GIT_REPOSITORY https://github.com/${repository}.git GIT_TAG ${tag}
                       GIT_SHALLOW ON SOURCE_SUBDIR added-below)
  FetchContent_MakeAvailable(${name})
  if(arg_TARGET AND NOT TARGET ${arg_TARGET})
    add_subdirectory(${${name}_SOURCE_DIR}/${arg_FOLDER} ${${name}_BINARY_DIR} EXCLUDE_FROM_ALL)
  endif()
  set(${name}_SOURCE_DIR ${${name}_SOURCE_DIR} PARENT_SCOPE)
endfunction()

find_package(fmt 9 QUIET)
if(NOT fmt_FOUND)
  accelscope_fetch(fmt fmtlib/fmt 10.2.1 TARGET fmt)
endif()

find_package(nlohmann_json 3.10 QUIET)
if(NOT nlohmann_json_FOUND)
  accelscope_fetch(json nlohmann/json v3.11.3 TARGET nlohmann_json)
endif()

find_package(CLI11 2.1 QUIET)
if(NOT CLI11_FOUND)
  accelscope_fetch(cli11 CLIUtils/CLI11 v2.4.2 TARGET CLI11)
endif()

find_package(ZLIB QUIET)
if(NOT ZLIB_FOUND)
  set(ZLIB_BUILD_EXAMPLES OFF CACHE BOOL "")
  accelscope_fetch(zlib madler/zlib v1.3.1 TARGET zlibstatic)
  add_library(ZLIB::ZLIB ALIAS zlibstatic)
endif()

# These have no CMake package on every distribution, so look for their files.
find_path(ZSTD_INCLUDE_DIR zstd.h)
find_library(ZSTD_LIBRARY NAMES libzstd.so zstd)
if(NOT ZSTD_INCLUDE_DIR OR NOT ZSTD_LIBRARY)
  set(ZSTD_BUILD_PROGRAMS OFF CACHE BOOL "")
  set(ZSTD_BUILD_SHARED OFF CACHE BOOL "")
  set(ZSTD_BUILD_TESTS OFF CACHE BOOL "")
  set(ZSTD_LEGACY_SUPPORT OFF CACHE BOOL "")
  accelscope_fetch(zstd facebook/zstd v1.5.6 TARGET libzstd_static FOLDER build/cmake)
  set(ZSTD_INCLUDE_DIR ${zstd_SOURCE_DIR}/lib)
  set(ZSTD_LIBRARY libzstd_static)
endif()

# Sets <NAME>_INCLUDE_DIR to the folder that holds `header`.
function(accelscope_find_headers name header repository tag folder)
  string(TOUPPER ${name}_INCLUDE_DIR variable)
  find_path(${variable} ${header})
  if(NOT ${variable})
    accelscope_fetch(${name} ${repository} ${tag})
    set(${variable} ${${name}_SOURCE_DIR}/${folder} PARENT_SCOPE)
  endif()
endfunction()
accelscope_find_headers(xxhash xxhash.h Cyan4973/xxHash v0.8.2 .)
accelscope_find_headers(protozero protozero/pbf_writer.hpp mapbox/protozero v1.7.1 include)
accelscope_find_headers(dlpack dlpack/dlpack.h dmlc/dlpack v0.8 include)

find_package(yaml-cpp 0.7 QUIET)
if(NOT yaml-cpp_FOUND)
  accelscope_fetch(yaml jbeder/yaml-cpp 0.8.0 TARGET yaml-cpp)
endif()
set(ACCELSCOPE_YAML $<IF:$<TARGET_EXISTS:yaml-cpp::yaml-cpp>,yaml-cpp::yaml-cpp,yaml-cpp>)
# Programs take the archive: they start sooner, and run where the library's version differs.
find_library(ACCELSCOPE_YAML_ARCHIVE libyaml-cpp.a)
if(yaml-cpp_FOUND AND ACCELSCOPE_YAML_ARCHIVE)
  set(ACCELSCOPE_YAML
      $<IF:$<STREQUAL:$<TARGET_PROPERTY:TYPE>,EXECUTABLE>,${ACCELSCOPE_YAML_ARCHIVE},${ACCELSCOPE_YAML}>)
endif()

if(ACCELSCOPE_TESTS)
  find_package(GTest QUIET)
  if(NOT GTest_FOUND)
    accelscope_fetch(googletest google/googletest v1.14.0 TARGET gmock_main)
  endif()
endif()
