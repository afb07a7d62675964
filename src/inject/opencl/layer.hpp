#pragma once

#include <optional>
#include <span>

#include "inject/opencl/dispatch.hpp"

namespace accelscope::inject::cl {

// Each puts its functions into the layer's table.
void install_queues();
void install_commands();
void install_buffers();

/// Tells the ledger that memory ran out.
void note_failure(Handle context, std::optional<std::uint64_t> asked);

/// Whether a loader has taken the layer.
[[nodiscard]] bool is_installed();

/// Replies as a clGet...Info function does.
Result answer(std::span<const std::byte> bytes, std::size_t size, void* value, std::size_t* used);

}  // namespace accelscope::inject::cl
