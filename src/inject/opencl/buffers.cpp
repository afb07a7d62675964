// OpenCL's memory objects, in the ledger.

#include "inject/memory/ledger.hpp"
#include "inject/opencl/layer.hpp"

namespace accelscope::inject::cl {
namespace {

using namespace trace::ledger;
using Size = std::size_t;
using Flags = std::uint64_t;

constexpr Result kInvalidBufferSize = -61;

struct Held {
  Ledger::Book book = 0;
  Ledger::Account account = 0;
  std::int64_t bytes = 0;
};

/// The ledger's lock guards these.
struct Objects {
  std::map<Handle, Ledger::Book> books;  // By device.
  std::unordered_map<const void*, Held> held;
};

// Which of a context's devices holds an object is the driver's secret, so it counts on the first.
Ledger::Book book_of(Handle context) {
  const auto devices =
      info_list<std::vector<Handle>>(slot::clGetContextInfo, context, kContextDevices);
  Handle device = devices.empty() ? nullptr : devices[0];
  Ledger& ledger = Ledger::get();
  auto& books = per_process<Objects>().books;
  if (const Ledger::Entry entry(ledger); books.contains(device)) return books[device];
  const std::string id = device_id(device);
  Ledger::Entry entry(ledger);
  const auto [book, added] = books.try_emplace(device);
  if (added) {
    book->second = ledger.open_book(id);
    entry.describe(book->second,
                   {id, "the sizes asked for alone; OpenCL gives no figure for a process"});
  }
  return book->second;
}

void release(const void* object) {
  Ledger& ledger = Ledger::get();
  if (!ledger.is_on()) return;
  const std::uint32_t stack = ledger.here().id;
  Objects& objects = per_process<Objects>();
  Ledger::Entry entry(ledger);
  if (const auto found = objects.held.extract(object)) {
    const auto [book, account, bytes] = found.mapped();
    entry.note_release(book, stack);
    entry.change(book, account, -bytes, -1);
  }
}

void hold(Handle context, const void* object, const char* kind, Flags flags, std::int64_t bytes) {
  Ledger& ledger = Ledger::get();
  Owner owner{kind, ledger.here()};
  if ((flags & (kUsesHostMemory | kAllocatesHostMemory)) != 0) {
    owner = {(flags & kUsesHostMemory) != 0 ? "host" : "pinned host", owner.stack, kApart};
  }
  const Held held{book_of(context), ledger.account(owner), bytes};
  Objects& objects = per_process<Objects>();
  ledger.succeed(bytes);
  Ledger::Entry entry(ledger);
  objects.held[object] = held;
  entry.change(held.book, held.account, bytes, 1);
}

/// `make` calls the driver with the error pointer that it is given.
template <class Make>
Handle create(Handle context, const char* kind, Flags flags, std::optional<Size> asked,
              Result* error, const Make& make) {
  Result result = opencl::kSuccess;
  Handle object = make(&result);
  if (error != nullptr) *error = result;
  if (!Ledger::get().is_on()) return object;
  if (object == nullptr) {
    const bool too_large = result == kInvalidBufferSize && asked.value_or(0) != 0;
    if (too_large || result == opencl::kAllocationFailure || result == opencl::kOutOfResources ||
        result == opencl::kOutOfHostMemory) {
      note_failure(context, asked);
    }
    // An image that is a view of another object takes no memory.
  } else if (info<Handle>(slot::clGetMemObjectInfo, object, kUnderlyingMemory) == nullptr) {
    hold(context, object, kind, flags, info<Size>(slot::clGetMemObjectInfo, object, kMemorySize));
    call(
        slot::clSetMemObjectDestructorCallback, object, +[](Handle gone, void*) { release(gone); },
        static_cast<void*>(nullptr));
  }
  return object;
}

template <unsigned kSlot, class... Rest>
struct Images {
  static Handle make(Handle context, Flags flags, Rest... rest, Result* error) {
    return create(context, "image", flags, {}, error,
                  [&](Result* to) { return call<Handle>(kSlot, context, flags, rest..., to); });
  }
};

void* allocate_shared(Handle context, Flags flags, Size size, unsigned alignment) {
  void* memory = call<void*>(slot::clSVMAlloc, context, flags, size, alignment);
  if (context == nullptr || size == 0 || !Ledger::get().is_on()) return memory;
  memory != nullptr ? hold(context, memory, "shared virtual memory", 0, size)
                    : note_failure(context, size);
  return memory;
}

}  // namespace

void note_failure(Handle context, std::optional<std::uint64_t> asked) {
  Ledger& ledger = Ledger::get();
  if (ledger.is_on()) ledger.fail(book_of(context), {.asked = asked, .stack = ledger.here()});
}

void install_buffers() {
  using Data = void*;
  install(
      slot::clCreateBuffer, +[](Handle context, Flags flags, Size size, Data host, Result* error) {
        return create(context, "allocation", flags, size, error, [&](Result* to) {
          return call<Handle>(slot::clCreateBuffer, context, flags, size, host, to);
        });
      });
  install(
      slot::clCreateBufferWithProperties,
      +[](Handle context, Data properties, Flags flags, Size size, Data host, Result* error) {
        return create(context, "allocation", flags, size, error, [&](Result* to) {
          return call<Handle>(slot::clCreateBufferWithProperties, context, properties, flags, size,
                              host, to);
        });
      });
  install(
      slot::clCreateImageWithProperties, +[](Handle context, Data properties, Flags flags,
                                             Data format, Data shape, Data host, Result* error) {
        return create(context, "image", flags, {}, error, [&](Result* to) {
          return call<Handle>(slot::clCreateImageWithProperties, context, properties, flags, format,
                              shape, host, to);
        });
      });
  install(slot::clCreateImage, Images<slot::clCreateImage, Data, Data, Data>::make);
  install(slot::clCreateImage2D, Images<slot::clCreateImage2D, Data, Size, Size, Size, Data>::make);
  install(slot::clCreateImage3D,
          Images<slot::clCreateImage3D, Data, Size, Size, Size, Size, Size, Data>::make);
  install(slot::clSVMAlloc, allocate_shared);
  install(
      slot::clSVMFree, +[](Handle context, Data memory) {
        release(memory);
        call<void>(slot::clSVMFree, context, memory);
      });
  // With a function of its own, the program frees them there.
  install(
      slot::clEnqueueSVMFree, +[](Handle queue, unsigned count, Data* pointers, Data function,
                                  Data data, unsigned waits, const Handle* list, Handle* event) {
        const Result result = call(slot::clEnqueueSVMFree, queue, count, pointers, function, data,
                                   waits, list, event);
        for (unsigned i = 0; result == opencl::kSuccess && function == nullptr && i < count; ++i)
          release(pointers[i]);
        return result;
      });
}

}  // namespace accelscope::inject::cl
