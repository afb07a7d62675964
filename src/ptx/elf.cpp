#include "ptx/elf.hpp"

#include <elf.h>

#include "ptx/cursor.hpp"

namespace accelscope::ptx {
namespace {

constexpr const char* kWhat = "the ELF file";
// NVIDIA's types for sections that, like SHT_NOBITS, have a size and no bytes.
constexpr std::uint32_t kCudaGlobal = 0x70000007, kCudaLocal = 0x70000009, kCudaShared = 0x7000000A;
constexpr std::uint32_t kCudaReservedShared = 0x70000015;

}  // namespace

Elf::Elf(std::string_view bytes) {
  const Cursor file(bytes, kWhat);
  const auto header = file.after(0).fixed<Elf64_Ehdr>();
  file.require(header.e_ident[EI_CLASS] == ELFCLASS64 && header.e_shentsize == sizeof(Elf64_Shdr));
  is_cubin_ = header.e_machine == EM_CUDA;
  const auto entry = [&](std::uint64_t index) {
    return file.after(header.e_shoff).after(index * sizeof(Elf64_Shdr)).fixed<Elf64_Shdr>();
  };
  const auto content = [&](const Elf64_Shdr& of) {
    return file.after(of.sh_offset).bytes(of.sh_size);
  };
  const std::uint64_t count = header.e_shnum != 0 ? header.e_shnum : entry(0).sh_size;
  const Cursor names(
      content(entry(header.e_shstrndx != SHN_XINDEX ? header.e_shstrndx : entry(0).sh_link)),
      kWhat);
  size_ = std::max(header.e_shoff + count * sizeof(Elf64_Shdr),
                   header.e_phoff + header.e_phnum * sizeof(Elf64_Phdr));
  for (std::uint64_t index = 1; index < count; ++index) {
    const Elf64_Shdr section = entry(index);
    const std::uint32_t type = section.sh_type;
    if (type == SHT_NOBITS || type == kCudaGlobal || type == kCudaLocal || type == kCudaShared ||
        type == kCudaReservedShared) {
      continue;
    }
    // Only short names are ever asked for, and a kernel's may be very long.
    const std::string_view name = names.after(section.sh_name).rest().substr(0, 64);
    sections_.emplace(name.substr(0, name.find('\0')), content(section));
    size_ = std::max(size_, section.sh_offset + section.sh_size);
  }
}

std::string_view Elf::section(std::string_view name) const {
  const auto found = sections_.find(name);
  return found != sections_.end() ? found->second : std::string_view();
}

std::map<std::string_view, std::string_view> Elf::sections_starting(std::string_view start) const {
  auto found = sections_;
  std::erase_if(found, [&](const auto& section) { return !section.first.starts_with(start); });
  return found;
}

std::map<std::uint64_t, std::uint32_t> Elf::relocations(std::string_view name) const {
  std::map<std::uint64_t, std::uint32_t> symbols;
  for (const bool has_addends : {false, true}) {
    Cursor table(section(fmt::format(".rel{}{}", has_addends ? "a" : "", name)), kWhat);
    while (!table.rest().empty()) {
      const auto entry = table.fixed<Elf64_Rel>();
      if (has_addends) table.fixed<Elf64_Sxword>();
      symbols[entry.r_offset] = ELF64_R_SYM(entry.r_info);
    }
  }
  return symbols;
}

}  // namespace accelscope::ptx
