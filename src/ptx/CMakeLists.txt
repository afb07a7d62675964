accelscope_glob_sources(accelscope)
accelscope_embed_cuda(accelscope recorder_routines ../../include/accelscope/detail/routines.cuh
                      -x cu -arch=compute_75)
