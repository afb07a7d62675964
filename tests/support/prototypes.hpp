#pragma once

#include <gtest/gtest.h>

#include <cstddef>
#include <string>

// For checking our declarations against a vendor's header.
namespace accelscope {

// What the calling convention sees of a type. Handles are pointers to something of no known size.
template <class T>
std::string shape() {
  using Target = std::remove_cv_t<std::remove_pointer_t<T>>;
  if constexpr (!std::is_pointer_v<T>) {
    return (std::is_floating_point_v<T> ? "f" : "i") + std::to_string(sizeof(T));
  } else if constexpr (!std::is_function_v<Target> && requires { sizeof(Target); }) {
    return "*" + std::to_string(sizeof(Target));
  } else {
    return "*";
  }
}

template <class Result, class... Args>
std::string signature(Result (*)(Args...)) {
  return (shape<Result>() + ... + (" " + shape<Args>()));
}

}  // namespace accelscope

#define SAME_CALL(name, ...) \
  EXPECT_EQ(signature(api.name), signature(decltype(&::name){})) << #name;
#define SAME_FIELD(Ours, Theirs, field) EXPECT_EQ(offsetof(Ours, field), offsetof(Theirs, field))
#define SAME_VALUE(ours, theirs) \
  EXPECT_EQ(static_cast<long long>(ours), static_cast<long long>(theirs))
