# The library that the CUDA driver, NVTX and the OpenCL loader load into a recorded program. It
# brings its own copy of all but libc, and exports only its entry points. The program is not built
# for a sanitizer, so neither is this.
set_directory_properties(PROPERTIES LINK_OPTIONS "")
add_library(accelscope_inject MODULE)
accelscope_glob_sources(accelscope_inject)
file(GLOB shared CONFIGURE_DEPENDS ../stacks/*.cpp)
list(APPEND shared ../core/dynamic_library.cpp ../core/output_file.cpp ../core/parse.cpp
     ../core/path_claim.cpp ../core/text.cpp ../drivers/nvml.cpp ../trace/format/block_encoder.cpp
     ../trace/format/detail_table.cpp ../trace/format/format.cpp ../trace/format/writer.cpp)
target_sources(accelscope_inject PRIVATE ${shared})
target_include_directories(accelscope_inject PRIVATE .. ${PROJECT_SOURCE_DIR}/include)
target_include_directories(accelscope_inject SYSTEM PRIVATE ${ZSTD_INCLUDE_DIR} ${XXHASH_INCLUDE_DIR})
target_compile_options(accelscope_inject PRIVATE -fno-sanitize=all -O2 -fvisibility=hidden
                                                 -ffunction-sections -fdata-sections)

find_library(ACCELSCOPE_ZSTD_ARCHIVE libzstd.a)
set(zstd ${ZSTD_LIBRARY})
if(ACCELSCOPE_ZSTD_ARCHIVE AND NOT TARGET ${ZSTD_LIBRARY})
  set(zstd ${ACCELSCOPE_ZSTD_ARCHIVE})
endif()
target_link_libraries(accelscope_inject PRIVATE fmt::fmt-header-only ${zstd} Threads::Threads
                                                ${CMAKE_DL_LIBS})
target_link_options(accelscope_inject PRIVATE -static-libstdc++ -static-libgcc
                    LINKER:--gc-sections,--no-undefined,-z,nodelete,-z,now
                    LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
set_target_properties(accelscope_inject PROPERTIES
                      LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/accelscope
                      LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
