#pragma once

#include <cstddef>
#include <cstdint>
#include <stdexcept>
#include <string_view>

/// libFuzzer's own mutator. Returns the new size.
extern "C" std::size_t LLVMFuzzerMutate(std::uint8_t* data, std::size_t size, std::size_t limit);

// Each target hands its input to one parser. It may throw `Error`; all else is a finding.
namespace accelscope::fuzz {

inline void expect(bool holds, const char* claim) {
  if (!holds) throw std::logic_error(claim);
}

void trace_file(std::string_view input);
/// A file, perhaps "=next=" and another, perhaps "=names=" and a names file, and a byte of options.
void foreign_files(std::string_view input);
void snapshot_file(std::string_view input);
void catalog_file(std::string_view input);
void sysfs_file(std::string_view input);
void fdinfo_file(std::string_view input);
void cgroup_file(std::string_view input);
void kernel_record(std::string_view input);
void chip_condition(std::string_view input);
void marked_ptx(std::string_view input);
/// PTX, a cubin or a fatbin, of which it writes the twins.
void kernel_image(std::string_view input);
void selector(std::string_view input);
void worker_messages(std::string_view input);
void elf_file(std::string_view input);

/// Mutates a trace inside one block and repairs the checksums, which would otherwise keep nearly
/// every input from the decoder. Returns the new size.
std::size_t mutate_trace(std::uint8_t* data, std::size_t size, std::size_t limit, unsigned seed);

}  // namespace accelscope::fuzz
