"""Records the steps of an OpenCL kernel from PyOpenCL. Usage: opencl_scopes.py TRACE"""

import sys

import accelscope
import numpy as np
import pyopencl as cl

SOURCE = """
kernel void decay(global float* data, ACCELSCOPE_TIMELINE) {
  ACCELSCOPE_OPEN(recorder);
  float value = data[get_global_id(0)];
  accelscope_begin(&recorder, ACCELSCOPE_NAME("decay"));
  for (int step = 0; step < 1000; ++step) value = value * 0.999f + 0.5f;
  data[get_global_id(0)] = value;
  accelscope_end(&recorder, ACCELSCOPE_NAME("decay"));
}
"""

context = cl.create_some_context(interactive=False)
queue = cl.CommandQueue(context)
values = np.ones(4096, np.float32)
data = cl.Buffer(context, cl.mem_flags.COPY_HOST_PTR, hostbuf=values)

with accelscope.OpenClSession(queue, sys.argv[1]) as session:
    kernel = cl.Program(context, session.prepare(SOURCE)).build(session.build_options).decay
    kernel.set_arg(0, data)
    session.bind(kernel, 1, "decay")
    cl.enqueue_nd_range_kernel(queue, kernel, values.shape, (128,))
print(f"See it with: accelscope trace summary {sys.argv[1]}")
