#include <gmock/gmock.h>

#include "stacks/frame_tree.hpp"
#include "stacks/symbols.hpp"
#include "support/files.hpp"

namespace accelscope::stacks {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

// Their frames are the same size, so only their return addresses tell them apart.
[[gnu::noinline]] std::uint32_t from_left(FrameTree& tree) { return 0 + tree.capture().id; }
[[gnu::noinline]] std::uint32_t from_right(FrameTree& tree) { return 1 + tree.capture().id; }

TEST(Stacks, RememberedStacksAreNotMistakenForEachOther) {
  FrameTree tree({});
  std::vector<std::uint32_t> stacks;
  stacks.reserve(4);
  for (int turn = 0; turn < 4; ++turn) {
    stacks.push_back((turn % 2 == 0 ? from_left : from_right)(tree)-turn % 2);
  }
  EXPECT_THAT(stacks, ElementsAre(stacks[0], stacks[1], stacks[0], stacks[1]));
  EXPECT_THAT(tree.frames(stacks[1]), Contains(HasSubstr("from_right (")));
  EXPECT_THAT(tree.frames(stacks[1]), Not(Contains(HasSubstr("from_left"))));
}

TEST(Stacks, AFileWithoutSymbolsGivesAnAddressAndItsName) {
  const test::TempDir dir;
  const std::vector<std::uint64_t> addresses{0x1a2b};
  for (const auto& path : {dir.write("libx.so", "\177ELF\2 cut short"), dir / "gone" / "libx.so"}) {
    EXPECT_THAT(describe_addresses({.path = path}, addresses), ElementsAre("0x1a2b (libx.so)"));
  }
}

TEST(Stacks, APythonExtensionGoesByItsPackage) {
  EXPECT_EQ(Module{"/v/site-packages/cupy/cuda/memory.cpython-312.so"}.library(), "cupy");
  EXPECT_EQ(Module{"/v/site-packages/torch/lib/libc10.so"}.library(), "libc10.so");
}

TEST(Stacks, OnlyMangledNamesAreDemangled) {
  EXPECT_EQ(demangle("_Z4axpyIfEvPT_"), "void axpy<float>(float*)");
  EXPECT_EQ(demangle("f"), "f");
  EXPECT_EQ(demangle("_Z"), "_Z");
}

}  // namespace
}  // namespace accelscope::stacks
