#include "twins/launch.hpp"

namespace accelscope::twins {

void*& Launch::subject() const {
  return form_ == Form::extended ? as<ExtendedParameters>().f
         : form_ == Form::graph  ? as<GraphParameters>().hGraph
                                 : as<PlainParameters>().f;
}

const cuda::Shape& Launch::shape() const {
  return form_ == Form::extended ? as<ExtendedParameters>().config->shape
                                 : as<PlainParameters>().shape;
}

void**& Launch::arguments() const {
  return form_ == Form::extended ? as<ExtendedParameters>().kernelParams
                                 : as<PlainParameters>().kernelParams;
}

bool Launch::has_packed_arguments() const {
  return form_ != Form::cooperative &&
         (form_ == Form::extended ? as<ExtendedParameters>().extra : as<PlainParameters>().extra) !=
             nullptr;
}

cuda::Stream Launch::stream() const {
  cuda::Stream given = form_ == Form::extended ? as<ExtendedParameters>().config->hStream
                       : form_ == Form::graph  ? as<GraphParameters>().hStream
                                               : as<PlainParameters>().hStream;
  return given == nullptr && has_thread_stream_
             ? reinterpret_cast<cuda::Stream>(cuda::kPerThreadStream)
             : given;
}

bool Launch::is_captured() const {
  if (form_ == Form::extended && as<ExtendedParameters>().config == nullptr) return true;
  int status = 0;
  return cuda::driver().cuStreamIsCapturing(stream(), &status) != cuda::kSuccess || status != 0;
}

cuda::Result& Launch::result() const {
  return *static_cast<cuda::Result*>(const_cast<void*>(call_.functionReturnValue));
}

cuda::Result Launch::repeat() const {
  const cuda::ModuleDriver& api = cuda::module_driver();
  if (form_ == Form::graph)
    return api.cuGraphLaunch(static_cast<cuda::Executable>(subject()), stream());
  auto* const function = static_cast<cuda::Function>(subject());
  if (form_ == Form::extended) {
    const auto& given = as<ExtendedParameters>();
    cuda::LaunchConfig config = *given.config;
    config.hStream = stream();
    return api.cuLaunchKernelEx(&config, function, given.kernelParams, given.extra);
  }
  const auto& given = as<PlainParameters>();
  const auto [x, y, z, width, height, depth, shared] = given.shape;
  return form_ == Form::cooperative
             ? api.cuLaunchCooperativeKernel(function, x, y, z, width, height, depth, shared,
                                             stream(), given.kernelParams)
             : api.cuLaunchKernel(function, x, y, z, width, height, depth, shared, stream(),
                                  given.kernelParams, given.extra);
}

}  // namespace accelscope::twins
