#pragma once

#include <algorithm>
#include <string>
#include <string_view>
#include <vector>

namespace accelscope::ptx {

/// Changes to a text, given by views into it. Those at one place keep their order.
class Edits {
 public:
  void replace(std::string_view old, std::string text) { edits_.push_back({old, std::move(text)}); }
  void insert_before(std::string_view part, std::string text) {
    replace(part.substr(0, 0), std::move(text));
  }
  /// Also before what has been inserted there.
  void insert_first(std::string_view part, std::string text) {
    edits_.insert(edits_.begin(), {part.substr(0, 0), std::move(text)});
  }
  void insert_after(std::string_view part, std::string text) {
    replace(part.substr(part.size()), std::move(text));
  }

  void take(Edits other) { std::ranges::move(other.edits_, std::back_inserter(edits_)); }

  [[nodiscard]] std::string applied_to(std::string_view whole) {
    std::ranges::stable_sort(
        edits_, {}, [](const Edit& edit) { return std::pair(edit.old.data(), edit.old.size()); });
    std::string result;
    const char* done = whole.data();
    for (const Edit& edit : edits_) {
      if (edit.old.data() > done) result.append(done, edit.old.begin());
      result += edit.text;
      done = std::max(done, edit.old.data() + edit.old.size());
    }
    return result.append(done, whole.data() + whole.size());
  }

 private:
  struct Edit {
    std::string_view old;
    std::string text;
  };
  std::vector<Edit> edits_;
};

}  // namespace accelscope::ptx
