#include "ptx/program.hpp"

#include <algorithm>

#include "ptx/cursor.hpp"
#include "ptx/elf.hpp"
#include "ptx/fatbin.hpp"
#include "ptx/fusion.hpp"
#include "ptx/line_table.hpp"

namespace accelscope::ptx {
namespace {

constexpr const char* kOnlyMachineCode =
    "it comes as machine code alone; build it with -lineinfo, or keep its PTX as -arch=sm_90 does";
constexpr int kMostInlinedCalls = 64;

bool is_elf(std::string_view bytes) { return bytes.starts_with("\177ELF"); }

// Several rows at one address are calls that were inlined, with the innermost last.
Place place_at(const LineTable& table, const LineTable::Sequence& code, std::uint64_t address) {
  const auto next = std::ranges::upper_bound(code.rows, address, {}, &LineTable::Row::address);
  if (next == code.rows.begin()) return {};
  const LineTable::Row* row = &next[-1];
  for (int calls = 0; row->file < table.files.size(); ++calls) {
    const std::string& file = table.files[row->file];
    if (row->caller - 1 >= code.rows.size() || calls == kMostInlinedCalls || !is_library(file))
      return {file, row->line};
    row = &code.rows[row->caller - 1];
  }
  return {};
}

// One table leads from addresses to the PTX, and the other to the source.
Places places_of(const Elf& cubin) {
  constexpr const char *kToPtx = ".nv_debug_line_sass", *kToSource = ".debug_line";
  if (cubin.section(kToPtx).empty() || cubin.section(kToSource).empty()) return {};
  const LineTable to_ptx(cubin.section(kToPtx));
  const LineTable to_source(cubin.section(kToSource));
  auto ptx_functions = cubin.relocations(kToPtx);
  auto source_functions = cubin.relocations(kToSource);
  std::map<std::uint32_t, const LineTable::Sequence*> sources;
  for (const auto& code : to_source.sequences) sources[source_functions[code.start_at]] = &code;

  Places places;
  for (const auto& code : to_ptx.sequences) {
    const LineTable::Sequence* source = sources[ptx_functions[code.start_at]];
    for (const LineTable::Row& row : code.rows) {
      if (source == nullptr || places.contains(row.line)) continue;
      if (Place place = place_at(to_source, *source, row.address); place.line != 0)
        places[row.line] = std::move(place);
    }
  }
  return places;
}

}  // namespace

Program::Program(std::string_view image, std::uint32_t capability) {
  if (is_fatbin(image)) {
    read_fatbin(image, capability);
  } else if (is_elf(image)) {
    read_cubin(image, kOnlyMachineCode);
  } else {
    text_ = image;
  }
  // A cubin ends each line with a zero byte.
  std::ranges::replace(text_, '\0', '\n');
  module_.emplace(text_);
  if (fusing_ == Fusing::unknown && was_compiled_to_fuse(*module_)) fusing_ = Fusing::on;
  if (fusing_ == Fusing::off) module_.emplace(text_ = without_fusing(*module_));
  if (places_.empty()) places_ = places_in(*module_);
}

void Program::read_cubin(std::string_view cubin, std::string_view advice) {
  const Elf elf(cubin);
  text_ = elf.section(".nv_debug_ptx_txt");
  if (text_.empty()) fail(ErrorCode::unsupported, "{}", advice);
  fusing_ = fusing_in(elf);
  places_ = places_of(elf);
}

// PTX for another architecture may be other code, since the source can test __CUDA_ARCH__.
void Program::read_fatbin(std::string_view fatbin, std::uint32_t capability) {
  std::vector<FatbinEntry> entries = fatbin_entries(fatbin);
  if (capability != 0)
    std::erase_if(entries, [&](const FatbinEntry& entry) { return !entry.runs_on(capability); });
  if (entries.empty()) fail(ErrorCode::unsupported, "it has neither machine code nor PTX to run");
  const FatbinEntry runs = std::ranges::max(entries, {}, [](const FatbinEntry& entry) {
    return std::tuple(!entry.is_ptx, entry.capability, entry.variant != 0);
  });
  std::string advice = kOnlyMachineCode;
  for (const FatbinEntry& entry : entries) {
    if (!entry.is_ptx) continue;
    if (entry.capability == runs.capability && entry.variant == runs.variant) {
      text_ = entry.unpack();
      fusing_ = runs.is_ptx ? Fusing::unknown : fusing_in(Elf(runs.unpack()));
      if (fusing_ == Fusing::unknown) fusing_ = fusing_under(entry.options);
      return;
    }
    advice = fmt::format(
        "its machine code is for sm_{} and its PTX for another target, compute_{}; build it with "
        "-lineinfo",
        runs.capability, entry.capability);
  }
  read_cubin(runs.unpack(), advice);
}

const Function* Program::kernel(std::string_view name) const {
  const auto found = std::ranges::find(module_->functions, name, &Function::name);
  return found != module_->functions.end() && found->is_kernel ? &*found : nullptr;
}

bool is_binary(std::string_view bytes) { return is_elf(bytes) || is_fatbin(bytes); }

std::vector<std::string_view> images_in(std::string_view file) {
  if (is_elf(file)) {
    const Elf elf(file);
    if (elf.is_cubin()) return {file};
    file = elf.section(".nv_fatbin");
    if (!is_fatbin(file)) fail(ErrorCode::bad_input, "this program has no CUDA kernels");
  }
  if (!is_fatbin(file)) return {file};
  std::vector<std::string_view> images;
  while (is_fatbin(file)) {
    file.remove_prefix(images.emplace_back(file.substr(0, fatbin_size(file))).size());
    file.remove_prefix(std::min(file.find_first_not_of('\0'), file.size()));
  }
  return images;
}

std::string_view image_at(const void* start) {
  // What the CUDA runtime gives the driver, from fatbinary_section.h.
  struct Wrapper {
    std::uint32_t magic, version;
    const void* fatbin;
  };
  const auto* text = static_cast<const char*>(start);
  if (std::strncmp(text, "\xB1\x43\x62\x46", 4) == 0)
    text = static_cast<const char*>(static_cast<const Wrapper*>(start)->fatbin);
  const std::string_view magic(text, strnlen(text, 4));
  const std::string_view endless(text, std::size_t{1} << 40);
  if (is_fatbin(magic)) return endless.substr(0, fatbin_size(endless));
  return is_elf(magic) ? endless.substr(0, Elf(endless).size()) : std::string_view(text);
}

}  // namespace accelscope::ptx
