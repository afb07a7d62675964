accelscope_glob_sources(accelscope)
accelscope_embed(accelscope opencl_recorder ${PROJECT_SOURCE_DIR}/include/accelscope/recorder.cl)
