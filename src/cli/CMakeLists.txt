# Two programs share the commands. See live.hpp.
file(GLOB commands CONFIGURE_DEPENDS *.cpp)
list(FILTER commands EXCLUDE REGEX /hand_over.cpp$)
add_library(accelscope_commands OBJECT ${commands})
target_link_libraries(accelscope_commands PUBLIC accelscope_internal accelscope_report CLI11::CLI11)

add_executable(accelscope_cli hand_over.cpp)
set_target_properties(accelscope_cli PROPERTIES OUTPUT_NAME accelscope)
target_link_libraries(accelscope_cli PRIVATE accelscope_commands)
add_dependencies(accelscope_cli accelscope_inject)
