#include "inject/imports.hpp"

#include <dlfcn.h>
#include <link.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cerrno>
#include <cstring>
#include <set>
#include <span>
#include <string_view>
#include <utility>

#include "inject/interface.hpp"
#include "stacks/modules.hpp"

namespace accelscope::inject {
namespace {

#if defined(__aarch64__)
constexpr unsigned kCallSlot = R_AARCH64_JUMP_SLOT;
constexpr unsigned kAddressSlot = R_AARCH64_GLOB_DAT;
#else
constexpr unsigned kCallSlot = R_X86_64_JUMP_SLOT;
constexpr unsigned kAddressSlot = R_X86_64_GLOB_DAT;
#endif

constexpr std::array kLeftAlone{kLibraryName, "libcuda.so", "libcupti", "libnvidia-",
                                "libnvperf",  "libc.so",    "ld-linux", "linux-vdso"};

std::array<std::atomic<Replacement>, 4> replacements;
std::atomic<unsigned long long> loads_covered;

// What follows is used only inside dl_iterate_phdr, whose lock guards it even across a fork.
using ModuleSet = std::set<const void*>;
ModuleSet* covered = nullptr;
unsigned long long unloads_seen = 0;

void* find_symbol(void* handle, const char* name);

void* replacement_for(const char* name) {
  if (std::strcmp(name, "dlsym") == 0) return reinterpret_cast<void*>(find_symbol);
  for (const Replacement replacement : replacements) {
    if (void* found = replacement != nullptr ? replacement(name) : nullptr) return found;
  }
  return nullptr;
}

class DynamicSection {
 public:
  explicit DynamicSection(const dl_phdr_info& module) : base_(module.dlpi_addr) {
    const std::uintptr_t page = getpagesize();
    for (const auto& segment : std::span(module.dlpi_phdr, module.dlpi_phnum)) {
      const std::uintptr_t start = base_ + segment.p_vaddr;
      if (segment.p_type == PT_GNU_RELRO) {
        locked_from_ = start & ~(page - 1);
        locked_to_ = (start + segment.p_memsz) & ~(page - 1);
      }
      if (segment.p_type != PT_DYNAMIC) continue;
      for (const auto* entry = reinterpret_cast<const Elf64_Dyn*>(start); entry->d_tag != DT_NULL;
           ++entry) {
        if (entry->d_tag > 0 && entry->d_tag < DT_NUM) values_[entry->d_tag] = entry->d_un.d_val;
        if (entry->d_tag == DT_RELACOUNT) nameless_ = entry->d_un.d_val;
        if (entry->d_tag == DT_GNU_HASH) values_[kGnuHash] = entry->d_un.d_val;
      }
    }
  }

  void replace_imports() const {
    replace(relocations(DT_JMPREL, DT_PLTRELSZ));
    const auto others = relocations(DT_RELA, DT_RELASZ);
    replace(others.subspan(std::min(nameless_, others.size())));
  }

  template <class T>
  [[nodiscard]] const T* table(int tag) const {
    return reinterpret_cast<const T*>(values_[tag] + (values_[tag] < base_ ? base_ : 0));
  }

  // Only the hash tables tell: the old kind outright, and GNU's by where its last chain ends.
  [[nodiscard]] std::size_t symbol_count() const {
    if (values_[DT_HASH] != 0) return table<std::uint32_t>(DT_HASH)[1];
    const auto* header = table<std::uint32_t>(kGnuHash);
    const std::span buckets(header + 4 + 2 * header[2], header[0]);
    std::uint32_t last = std::max(header[1], *std::max_element(buckets.begin(), buckets.end()));
    while ((buckets.data()[buckets.size() + last - header[1]] & 1) == 0) ++last;
    return last + 1;
  }

 private:
  static constexpr int kGnuHash = DT_NUM;

  [[nodiscard]] std::span<const Elf64_Rela> relocations(int tag, int size_tag) const {
    return {table<Elf64_Rela>(tag), values_[size_tag] / sizeof(Elf64_Rela)};
  }

  void replace(std::span<const Elf64_Rela> relocations) const {
    for (const Elf64_Rela& relocation : relocations) {
      const unsigned type = ELF64_R_TYPE(relocation.r_info);
      if (type != kCallSlot && type != kAddressSlot) continue;
      const Elf64_Sym& symbol = table<Elf64_Sym>(DT_SYMTAB)[ELF64_R_SYM(relocation.r_info)];
      if (symbol.st_shndx != SHN_UNDEF) continue;
      void* const function = replacement_for(table<char>(DT_STRTAB) + symbol.st_name);
      const std::uintptr_t address = base_ + relocation.r_offset;
      auto* const slot = reinterpret_cast<void**>(address);
      if (function == nullptr || *slot == nullptr || *slot == function) continue;
      const bool locked = address >= locked_from_ && address < locked_to_;
      void* const page = reinterpret_cast<void*>(address & ~(std::uintptr_t(getpagesize()) - 1));
      if (locked && mprotect(page, 1, PROT_READ | PROT_WRITE) != 0) continue;
      __atomic_store_n(slot, function, __ATOMIC_RELEASE);
      if (locked) mprotect(page, 1, PROT_READ);
    }
  }

  std::uintptr_t base_;
  std::uintptr_t locked_from_ = 0;
  std::uintptr_t locked_to_ = 0;
  std::array<std::uintptr_t, kGnuHash + 1> values_{};
  std::size_t nameless_ = 0;
};

template <class Visit>
void for_each_module(Visit visit) {
  dl_iterate_phdr([](dl_phdr_info* module, std::size_t,
                     void* state) { return (*static_cast<Visit*>(state))(*module) ? 0 : 1; },
                  &visit);
}

void cover_modules(bool all_again) {
  ModuleSet listed;
  unsigned long long loads = 0;
  for_each_module([&](const dl_phdr_info& module) {
    loads = module.dlpi_adds;
    if (loads == loads_covered && !all_again) return false;
    listed.insert(module.dlpi_phdr);
    return true;
  });
  if (listed.empty()) return;
  // A module is listed before it is relocated. This call waits for a load on another thread to end.
  Dl_info ignored;
  dladdr(&loads_covered, &ignored);

  for_each_module([&](const dl_phdr_info& module) {
    if (covered == nullptr) covered = new ModuleSet;
    if (std::exchange(all_again, false) || module.dlpi_subs != unloads_seen) covered->clear();
    unloads_seen = module.dlpi_subs;
    if (!listed.contains(module.dlpi_phdr) || !covered->insert(module.dlpi_phdr).second)
      return true;
    const std::string_view path = module.dlpi_name;
    const auto starts = [&](const char* start) {
      return path.substr(path.rfind('/') + 1).starts_with(start);
    };
    if (std::none_of(kLeftAlone.begin(), kLeftAlone.end(), starts))
      DynamicSection(module).replace_imports();
    return true;
  });
  loads_covered = loads;
}

[[gnu::noinline]] void* look_for_replacement(void* handle, const char* name) {
  const int error = errno;
  cover_modules(false);
  errno = error;
  // Whoever asks for the next definition wraps that function, and must get the one that it wraps.
  if (handle == RTLD_NEXT || name == nullptr) return nullptr;
  void* const replacement = replacement_for(name);
  return replacement != nullptr && dlsym(handle, name) != nullptr ? replacement : nullptr;
}

void* find_symbol(void* handle, const char* name) {
  if (void* replacement = look_for_replacement(handle, name)) return replacement;
  // This must compile to a jump, since dlsym looks at who called it. A test checks that it does.
  return dlsym(handle, name);
}

}  // namespace

Exports::Exports(const DynamicLibrary& library, const char* known) {
  void (*function)() = nullptr;
  library.find(known, function);
  const auto owner = stacks::module_at(reinterpret_cast<void*>(function));
  for_each_module([&](const dl_phdr_info& module) {
    if (!owner || module.dlpi_addr != owner->bias) return true;
    const DynamicSection section(module);
    base_ = module.dlpi_addr;
    symbols_ = section.table<Elf64_Sym>(DT_SYMTAB);
    strings_ = section.table<char>(DT_STRTAB);
    count_ = section.symbol_count();
    return false;
  });
}

void* Exports::find(const char* name) const {
  for (const Elf64_Sym& symbol : std::span(symbols_, count_)) {
    if (symbol.st_shndx != SHN_UNDEF && std::strcmp(strings_ + symbol.st_name, name) == 0) {
      return reinterpret_cast<void*>(base_ + symbol.st_value);
    }
  }
  return nullptr;
}

void replace_imports(Replacement replacement) {
  for (std::atomic<Replacement>& entry : replacements) {
    Replacement held = nullptr;
    if (entry.compare_exchange_strong(held, replacement)) return cover_modules(true);
    if (held == replacement) return;
  }
}

}  // namespace accelscope::inject
