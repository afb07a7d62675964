#pragma once

#include <string>
#include <vector>

namespace accelscope {

/// The null-terminated list that exec and spawn take. It points into `words`.
[[nodiscard]] inline std::vector<char*> argv_of(std::vector<std::string>& words) {
  std::vector<char*> pointers;
  pointers.reserve(words.size() + 1);
  for (std::string& word : words) pointers.push_back(word.data());
  pointers.push_back(nullptr);
  return pointers;
}

}  // namespace accelscope
