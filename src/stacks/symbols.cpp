#include "stacks/symbols.hpp"

#include <cxxabi.h>
#include <elf.h>
#include <fcntl.h>
#include <fmt/core.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <cstring>
#include <memory>

#include "core/cleanup.hpp"
#include "core/dynamic_library.hpp"

namespace accelscope::stacks {
namespace {

constexpr std::size_t kLongestFunction = 300;

std::string_view slice(std::string_view bytes, std::uint64_t offset, std::uint64_t size) {
  return offset <= bytes.size() ? bytes.substr(offset, size) : std::string_view();
}

// All zeros past the end.
template <class T>
T entry(std::string_view table, std::uint64_t index) {
  T value{};
  if (index < table.size() / sizeof(T)) std::memcpy(&value, &table[index * sizeof(T)], sizeof(T));
  return value;
}

std::string_view string_at(std::string_view table, std::uint64_t offset) {
  const std::string_view rest = slice(table, offset, 1 << 16);
  return rest.substr(0, rest.find('\0'));
}

// Parameters make a frame long, and seldom tell more.
std::string without_parameters(std::string name) {
  const std::size_t close = name.rfind(')');
  if (close == name.npos || name.find_first_of("}:", close) != name.npos) return name;
  int depth = 0;
  for (std::size_t at = close; at != 0; --at) {
    depth += (name[at] == ')') - (name[at] == '(');
    if (depth == 0) return name.erase(at);
  }
  return name;
}

/// The line tables of one file, through libdw.
class Lines {
 public:
  explicit Lines(int descriptor) {
    static const DynamicLibrary* const library = new DynamicLibrary("libdw.so.1");
    void* (*begin)(int, int) = nullptr;
    constexpr int kRead = 0;
    if (library->find("dwarf_begin", begin) && library->find("dwarf_end", end_) &&
        library->find("dwarf_addrdie", find_unit_) &&
        library->find("dwarf_getsrc_die", find_line_) && library->find("dwarf_lineno", number_) &&
        library->find("dwarf_linesrc", file_)) {
      dwarf_ = begin(descriptor, kRead);
    }
  }
  Lines(const Lines&) = delete;
  Lines& operator=(const Lines&) = delete;
  ~Lines() {
    if (dwarf_ != nullptr) end_(dwarf_);
  }

  /// "file:line", or empty.
  [[nodiscard]] std::string at(std::uint64_t address) const {
    std::array<std::uint64_t, 4> unit{};  // A Dwarf_Die.
    if (dwarf_ == nullptr || find_unit_(dwarf_, address, &unit) == nullptr) return {};
    void* line = find_line_(&unit, address);
    const char* file = line != nullptr ? file_(line, nullptr, nullptr) : nullptr;
    int number = 0;
    return file != nullptr && number_(line, &number) == 0 ? fmt::format("{}:{}", file, number) : "";
  }

 private:
  void* dwarf_ = nullptr;
  int (*end_)(void*) = nullptr;
  void* (*find_unit_)(void*, std::uint64_t, void*) = nullptr;
  void* (*find_line_)(void*, std::uint64_t) = nullptr;
  int (*number_)(void*, int*) = nullptr;
  const char* (*file_)(void*, void*, void*) = nullptr;
};

}  // namespace

std::string demangle(const std::string& name) {
  if (!name.starts_with("_Z")) return name;
  const std::unique_ptr<char, void (*)(void*)> text(
      abi::__cxa_demangle(name.c_str(), nullptr, nullptr, nullptr), std::free);
  return text ? text.get() : name;
}

Functions find_functions(std::string_view elf, std::span<const std::uint64_t> addresses) {
  Functions found{.names = std::vector<std::string_view>(addresses.size())};
  const auto header = entry<Elf64_Ehdr>(elf, 0);
  if (!elf.starts_with(ELFMAG) || header.e_ident[EI_CLASS] != ELFCLASS64) return found;
  const std::string_view sections = slice(elf, header.e_shoff, header.e_shnum * sizeof(Elf64_Shdr));
  const auto content = [&](std::uint64_t index) {
    const auto section = entry<Elf64_Shdr>(sections, index);
    return slice(elf, section.sh_offset, section.sh_size);
  };
  std::size_t table = 0;  // The full one holds all that the dynamic one does.
  for (std::size_t index = 0; index < sections.size() / sizeof(Elf64_Shdr); ++index) {
    const auto section = entry<Elf64_Shdr>(sections, index);
    found.has_lines |= string_at(content(header.e_shstrndx), section.sh_name) == ".debug_line";
    if (section.sh_type == SHT_SYMTAB || (section.sh_type == SHT_DYNSYM && table == 0)) {
      table = index;
    }
  }
  const std::string_view symbols = content(table);
  const std::string_view strings = content(entry<Elf64_Shdr>(sections, table).sh_link);
  for (std::size_t index = 0; index < symbols.size() / sizeof(Elf64_Sym); ++index) {
    const auto symbol = entry<Elf64_Sym>(symbols, index);
    if (ELF64_ST_TYPE(symbol.st_info) != STT_FUNC) continue;
    for (auto at = std::lower_bound(addresses.begin(), addresses.end(), symbol.st_value);
         at != addresses.end() && *at - symbol.st_value < symbol.st_size; ++at) {
      found.names[at - addresses.begin()] = string_at(strings, symbol.st_name);
    }
  }
  return found;
}

std::vector<std::string> describe_addresses(const Module& module,
                                            std::span<const std::uint64_t> addresses) {
  Cleanup cleanup;
  std::string_view elf;
  const int descriptor = open(module.path.c_str(), O_RDONLY | O_CLOEXEC);
  if (descriptor >= 0) {
    cleanup.add([=] { close(descriptor); });
    const std::size_t size = lseek(descriptor, 0, SEEK_END);
    void* const mapped = mmap(nullptr, size, PROT_READ, MAP_PRIVATE, descriptor, 0);
    if (mapped != MAP_FAILED) {
      cleanup.add([=] { munmap(mapped, size); });
      elf = {static_cast<const char*>(mapped), size};
    }
  }
  const Functions functions = find_functions(elf, addresses);
  std::optional<Lines> lines;
  if (functions.has_lines) lines.emplace(descriptor);

  std::vector<std::string> texts;
  for (std::size_t i = 0; i < addresses.size(); ++i) {
    std::string function = without_parameters(demangle(std::string(functions.names[i])));
    if (function.empty()) function = fmt::format("{:#x}", addresses[i]);
    if (function.size() > kLongestFunction)
      function.replace(kLongestFunction, function.npos, "...");
    const std::string line = lines ? lines->at(addresses[i]) : "";
    texts.push_back(fmt::format("{} ({})", function, line.empty() ? module.name() : line));
  }
  return texts;
}

}  // namespace accelscope::stacks
