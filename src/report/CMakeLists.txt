# The HTML page. Only the commands use it, so it is no part of the library.
add_library(accelscope_report STATIC)
accelscope_glob_sources(accelscope_report)
target_link_libraries(accelscope_report PUBLIC accelscope_internal)
foreach(file page.html page.css common.js chip.js machine.js memory.js catalog.js lanes.js paint.js
             timeline.js ledger.js scopes.js overview.js main.js)
  string(MAKE_C_IDENTIFIER web_${file} name)
  accelscope_embed(accelscope_report ${name} ${PROJECT_SOURCE_DIR}/web/${file})
endforeach()
