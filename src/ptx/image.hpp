#pragma once

// An image is what the driver loads as a module: PTX, a cubin or a fatbin.

#include <list>
#include <vector>

#include "ptx/program.hpp"

namespace accelscope::ptx {

/// There is one, unless several files were linked. Of a fatbin it takes the PTX of the code that a
/// device of this compute capability runs, or with 0 of the newest.
///
/// Throws `unsupported` with the way out if there is no such PTX, and else `bad_input`.
[[nodiscard]] std::list<Program> programs_in(std::string_view image, std::uint32_t capability = 0);

/// Whether it is ELF or a fatbin, and so no PTX.
[[nodiscard]] bool is_binary(std::string_view bytes);

/// The images in a file. A program or library has one for each CUDA source file.
[[nodiscard]] std::vector<std::string_view> images_in(std::string_view file);

/// An image as the driver takes it, which comes with no length.
[[nodiscard]] std::string_view image_at(const void* start);

}  // namespace accelscope::ptx
