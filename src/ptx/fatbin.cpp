#include "ptx/fatbin.hpp"

#include <zstd.h>

#include "core/dynamic_library.hpp"
#include "ptx/cursor.hpp"
#include "ptx/module.hpp"

namespace accelscope::ptx {
namespace {

// NVIDIA does not publish this layout. The tests check it against what nvcc writes.
constexpr const char* kWhat = "the fatbin";
constexpr std::uint16_t kPtx = 1, kCubin = 2;
constexpr std::uint64_t kLz4 = 0x2000, kZstd = 0x8000;
constexpr std::uint64_t kOneArchitecture = 0x100000, kOneFamily = 0x200000;

struct Header {
  std::uint32_t magic;
  std::uint16_t version, size;
  std::uint64_t entry_bytes;
};
struct EntryHeader {
  std::uint16_t kind, version;
  std::uint32_t size;
  std::uint64_t padded_size;
  std::uint32_t packed_size, options_at, format_version, capability, name_at, name_size;
  std::uint64_t flags, unused, unpacked_size;
};

std::string_view options_in(const Cursor& header, std::uint32_t options_at) {
  if (options_at == 0) return {};
  Cursor place = header.after(options_at);
  const auto start = place.fixed<std::uint32_t>();
  return header.after(start).bytes(place.fixed<std::uint32_t>());
}

std::size_t unpack_lz4(std::string_view from, std::string& to) {
  int (*decompress)(const char*, char*, int, int) = nullptr;
  if (!DynamicLibrary("liblz4.so.1").find("LZ4_decompress_safe", decompress))
    fail(ErrorCode::unsupported, "the fatbin is packed with LZ4; install liblz4");
  return decompress(from.data(), to.data(), static_cast<int>(from.size()),
                    static_cast<int>(to.size()));
}

}  // namespace

bool FatbinEntry::runs_on(std::uint32_t device) const {
  if ((variant & kOneArchitecture) != 0) return capability == device;
  return capability <= device && ((is_ptx && variant == 0) || capability / 10 == device / 10);
}

std::string FatbinEntry::unpack() const {
  if ((flags & (kLz4 | kZstd)) == 0) return std::string(stored);
  if (unpacked_size > kMaxPtxBytes || stored.size() > kMaxPtxBytes)
    fail(ErrorCode::bad_input, "a part of the fatbin is larger than {} MiB", kMaxPtxBytes >> 20);
  std::string bytes(unpacked_size, '\0');
  const std::size_t size = (flags & kLz4) != 0 ? unpack_lz4(stored, bytes)
                                               : ZSTD_decompress(bytes.data(), bytes.size(),
                                                                 stored.data(), stored.size());
  Cursor(stored, kWhat).require(size == bytes.size());
  return bytes;
}

bool is_fatbin(std::string_view bytes) { return bytes.starts_with("\x50\xED\x55\xBA"); }

std::uint64_t fatbin_size(std::string_view bytes) {
  Cursor cursor(bytes, kWhat);
  const auto header = cursor.fixed<Header>();
  cursor.require(header.size >= sizeof header);
  return header.size + Cursor(bytes, kWhat).after(header.size).bytes(header.entry_bytes).size();
}

std::vector<FatbinEntry> fatbin_entries(std::string_view bytes) {
  const Cursor whole(bytes.substr(0, fatbin_size(bytes)), kWhat);
  Cursor cursor = whole.after(whole.after(0).fixed<Header>().size);
  std::vector<FatbinEntry> entries;
  while (!cursor.rest().empty()) {
    const Cursor head(cursor.bytes(cursor.after(4).fixed<std::uint32_t>()), kWhat);
    const auto header = head.after(0).fixed<EntryHeader>();
    std::string_view stored = cursor.bytes(header.padded_size);
    if ((header.flags & (kLz4 | kZstd)) != 0) stored = stored.substr(0, header.packed_size);
    if (header.kind != kPtx && header.kind != kCubin) continue;
    entries.push_back({header.kind == kPtx, header.capability,
                       header.flags & (kOneArchitecture | kOneFamily), stored, header.flags,
                       header.unpacked_size, options_in(head, header.options_at)});
  }
  return entries;
}

}  // namespace accelscope::ptx
