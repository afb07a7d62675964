#pragma once

#include <cstdio>
#include <cstdlib>

inline void check(bool holds, const char* text) {
  if (holds) return;
  std::fprintf(stderr, "failed: %s\n", text);
  std::exit(1);
}
#define CHECK(condition) check(condition, #condition)
