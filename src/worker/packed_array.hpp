#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <vector>

namespace accelscope::worker {

/// An array of another library's, as the buffer protocol and DLPack describe one.
struct ForeignArray {
  char* data = nullptr;
  std::int64_t item_bytes = 1;
  std::vector<std::int64_t> shape;
  std::vector<std::int64_t> byte_strides;  ///< None if it is contiguous.
  std::optional<int> cuda_ordinal;         ///< None if it is in host memory.
};

/// An array's items in host memory, in row-major order with no gaps. That is the array's own memory
/// where it can be, and else a copy.
class PackedArray {
 public:
  explicit PackedArray(ForeignArray array);

  [[nodiscard]] std::span<std::byte> bytes() const;
  [[nodiscard]] bool is_copy() const { return copy_ != nullptr; }

  /// Fill the copy from the array, and the array from the copy. With no copy they do nothing.
  void gather();
  void scatter();

  /// Throws `unsupported` where `scatter` would have to write between the items.
  void require_writable() const;

 private:
  ForeignArray array_;
  std::size_t size_ = 0;
  std::shared_ptr<char[]> copy_;
};

}  // namespace accelscope::worker
