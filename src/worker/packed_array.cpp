#include "worker/packed_array.hpp"

#include <cstring>

#include "core/fail.hpp"
#include "drivers/cuda.hpp"
#include "worker/staging.hpp"

namespace accelscope::worker {
namespace {

// Makes the innermost contiguous axes one item, so that a contiguous array has no axes left.
void merge_axes(ForeignArray& array) {
  while (!array.shape.empty() && (array.byte_strides.empty() || array.shape.back() == 1 ||
                                  array.byte_strides[array.shape.size() - 1] == array.item_bytes)) {
    array.item_bytes *= array.shape.back();
    array.shape.pop_back();
  }
}

void for_each_item(const ForeignArray& array, char* item, std::size_t axis, auto&& visit) {
  if (axis == array.shape.size()) return visit(item);
  for (std::int64_t i = 0; i < array.shape[axis]; ++i) {
    for_each_item(array, item + i * array.byte_strides[axis], axis + 1, visit);
  }
}

// The array's owner may have work on any stream, before and after.
void between_synchronisations(int ordinal, auto&& copy) {
  const cuda::PrimaryContext context(ordinal);
  const cuda::ContextGuard guard(context);
  cuda::check(cuda::driver().cuCtxSynchronize(), "waiting for an array's kernels");
  cuda::check(copy(cuda::driver()), "copying an array");
  cuda::check(cuda::driver().cuCtxSynchronize(), "copying an array");
}

void download(int ordinal, char* to, const char* from, std::size_t size) {
  between_synchronisations(ordinal, [&](const cuda::Driver& api) {
    return api.cuMemcpyDtoH_v2(to, reinterpret_cast<cuda::Address>(from), size);
  });
}

}  // namespace

PackedArray::PackedArray(ForeignArray array) : array_(std::move(array)), size_(array_.item_bytes) {
  for (const std::int64_t length : array_.shape) size_ *= length;
  merge_axes(array_);
  if (size_ != 0 && (array_.cuda_ordinal || !array_.shape.empty())) copy_ = blank_memory(size_);
}

std::span<std::byte> PackedArray::bytes() const {
  return std::as_writable_bytes(std::span(copy_ ? copy_.get() : array_.data, size_));
}

void PackedArray::gather() {
  if (!copy_) return;
  char* first = array_.data;
  std::shared_ptr<char[]> extent;
  if (array_.cuda_ordinal) {
    if (array_.shape.empty()) return download(*array_.cuda_ordinal, copy_.get(), first, size_);
    std::int64_t before = 0;
    std::int64_t after = array_.item_bytes;
    for (std::size_t axis = 0; axis < array_.shape.size(); ++axis) {
      const std::int64_t reach = (array_.shape[axis] - 1) * array_.byte_strides[axis];
      (reach < 0 ? before : after) += std::abs(reach);
    }
    extent = blank_memory(before + after);
    download(*array_.cuda_ordinal, extent.get(), first - before, before + after);
    first = extent.get() + before;
  }
  for_each_item(array_, first, 0, [&, to = copy_.get()](const char* item) mutable {
    std::memcpy(to, item, array_.item_bytes);
    to += array_.item_bytes;
  });
}

void PackedArray::scatter() {
  if (!copy_) return;
  if (array_.cuda_ordinal) {
    return between_synchronisations(*array_.cuda_ordinal, [&](const cuda::Driver& api) {
      return api.cuMemcpyHtoD_v2(reinterpret_cast<cuda::Address>(array_.data), copy_.get(), size_);
    });
  }
  for_each_item(array_, array_.data, 0, [&, from = copy_.get()](char* item) mutable {
    std::memcpy(item, from, array_.item_bytes);
    from += array_.item_bytes;
  });
}

void PackedArray::require_writable() const {
  if (copy_ && array_.cuda_ordinal && !array_.shape.empty()) {
    fail(ErrorCode::unsupported, "an array on a GPU must be contiguous to be copied into");
  }
}

}  // namespace accelscope::worker
