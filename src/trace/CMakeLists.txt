accelscope_glob_sources(accelscope)
target_include_directories(accelscope SYSTEM PRIVATE ${ZSTD_INCLUDE_DIR} ${XXHASH_INCLUDE_DIR}
                                                     ${PROTOZERO_INCLUDE_DIR})
target_link_libraries(accelscope PRIVATE ${ZSTD_LIBRARY} ZLIB::ZLIB)
# Position-independent code otherwise keeps small functions out of the hot loops beside them.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
set_source_files_properties(${sources} TARGET_DIRECTORY accelscope
                            PROPERTIES COMPILE_OPTIONS -fno-semantic-interposition)
# The encoder's byte planes need the vectoriser.
set_property(SOURCE format/block_encoder.cpp TARGET_DIRECTORY accelscope APPEND
             PROPERTY COMPILE_OPTIONS $<$<CONFIG:Release>:-O3>)
# Here it would only pair up fields that were just stored one by one, which stalls the loads.
set_property(SOURCE analysis/summary.cpp format/block_times.cpp TARGET_DIRECTORY accelscope APPEND
             PROPERTY COMPILE_OPTIONS -fno-tree-slp-vectorize)
