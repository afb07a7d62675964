#pragma once

#include <map>
#include <string>

#include "accelscope/trace.hpp"

namespace accelscope::report {

/// The attributes and stacks that a page refers to, each once.
class DetailList {
 public:
  explicit DetailList(const trace::Reader& reader) : reader_(reader) {}

  /// What the page finds a name's details under, or 0 for none.
  std::uint32_t add_name(std::uint32_t name);
  /// The same for a stack.
  std::uint32_t add_stack(std::uint32_t stack);

  /// The members "details", of [text, stack], "frames", of [text number, caller], and
  /// "frame_texts". All count from 1.
  [[nodiscard]] std::string json() const;

 private:
  const trace::Reader& reader_;
  std::map<std::uint32_t, std::uint32_t> names_;
  std::map<std::uint32_t, std::uint32_t> stacks_;
  std::map<std::string_view, std::uint32_t> texts_;
  std::string details_ = R"("details":[null)";
  std::string frames_ = R"("frames":[null)";
  std::string frame_texts_ = R"("frame_texts":[null)";
};

}  // namespace accelscope::report
