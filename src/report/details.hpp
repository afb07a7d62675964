#pragma once

#include <map>
#include <string>

#include "accelscope/trace.hpp"
#include "report/json.hpp"

namespace accelscope::report {

/// The attributes and stacks that a page refers to, each once.
class DetailList {
 public:
  explicit DetailList(const trace::Reader& reader) : reader_(reader) {}

  /// What the page finds a name's details under, or 0 for none.
  std::uint32_t add_name(std::uint32_t name);
  /// The same for a stack.
  std::uint32_t add_stack(std::uint32_t stack);

  /// An object with "details", of [attributes, stack], "frames", of [text number, caller], and
  /// "frame_texts". All count from 1.
  [[nodiscard]] Json json() const;

 private:
  const trace::Reader& reader_;
  std::map<std::uint32_t, std::uint32_t> names_;
  std::map<std::uint32_t, std::uint32_t> stacks_;
  std::map<std::string_view, std::uint32_t> texts_;
  Json details_ = Json::array({nullptr});
  Json frames_ = Json::array({nullptr});
  Json frame_texts_ = Json::array({nullptr});
};

}  // namespace accelscope::report
