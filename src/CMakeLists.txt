add_library(accelscope STATIC)
add_library(accelscope::accelscope ALIAS accelscope)
target_compile_features(accelscope PUBLIC cxx_std_20)
target_include_directories(accelscope PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
target_include_directories(accelscope PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(accelscope PRIVATE fmt::fmt $<BUILD_INTERFACE:nlohmann_json::nlohmann_json>
                                         Threads::Threads ${CMAKE_DL_LIBS})

# For our own programs, which also use the private headers.
add_library(accelscope_internal INTERFACE)
target_include_directories(accelscope_internal INTERFACE ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(accelscope_internal INTERFACE accelscope fmt::fmt nlohmann_json::nlohmann_json)

accelscope_add_folders()
