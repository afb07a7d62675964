#include "accelscope/system.hpp"

#include <gtest/gtest.h>

#include <random>

#include "backends/amd/kfd.hpp"
#include "backends/linux/fdinfo.hpp"
#include "backends/linux/processes.hpp"
#include "backends/linux/tree.hpp"
#include "catalog/builtin.hpp"
#include "core/input_file.hpp"
#include "core/parse.hpp"
#include "support/counted_new.hpp"
#include "support/errors.hpp"
#include "support/files.hpp"
#include "system/machine_json.hpp"
#include "system/snapshot.hpp"

namespace accelscope {
namespace {

using test::Fails;
constexpr std::uint64_t kGiB = 1 << 30;

TEST(Fdinfo, UtilisationIsTheBusiestEnginesShare) {
  const auto engines = [](const std::string& keys, std::uint64_t now_ns) {
    return parse_fdinfo("drm-pdev:\t0000:0a:00.0\n" + keys, now_ns).value_or(DrmClient()).engines;
  };
  const auto timed = [&](int render, int video, int now_ns) {
    return engines("drm-engine-render:\t" + std::to_string(render) +
                       " ns\ndrm-engine-capacity-video:\t2\ndrm-engine-video:\t" +
                       std::to_string(video) + " ns\n",
                   now_ns);
  };
  EXPECT_DOUBLE_EQ(*busy_percent(timed(100, 0, 1000), timed(350, 0, 2000)), 25);
  EXPECT_DOUBLE_EQ(*busy_percent(timed(100, 0, 1000), timed(90, 1000, 2000)), 50);
  EXPECT_DOUBLE_EQ(*busy_percent(engines("drm-cycles-ccs:\t10\ndrm-total-cycles-ccs:\t100\n", 1),
                                 engines("drm-cycles-ccs:\t85\ndrm-total-cycles-ccs:\t200\n", 2)),
                   75);
  EXPECT_FALSE(busy_percent({}, timed(1, 1, 1)));
}

TEST(TotalDies, FollowsTheMode) {
  EXPECT_EQ(total_dies("mi300x"), 8);
  EXPECT_EQ(total_dies("MI300X", "dpx"), 4);
  EXPECT_EQ(total_dies("mi325x", "QPX"), 2);
  EXPECT_EQ(total_dies("mi300a", "Tpx"), 2);
  EXPECT_EQ(total_dies("AMD Instinct MI308X", "spx"), 4);
  EXPECT_EQ(total_dies("max1550", "flat"), 1);
  EXPECT_THAT([] { return total_dies("mi308x", "qpx"); },
              Fails(ErrorCode::bad_input, "SPX, DPX, CPX"));
}

TEST(TotalDies, IsOneForAChipWithoutSuchParts) {
  EXPECT_EQ(total_dies("mi210", "spx"), 1);
  EXPECT_EQ(total_dies("h100", "1g.10gb"), 1);
  EXPECT_EQ(total_dies("gfx90a", "cpx"), 1);
  EXPECT_THAT([] { return total_dies("mi210", "nonsense"); },
              Fails(ErrorCode::bad_input, "cannot be partitioned"));
}

TEST(TotalDies, TakesAnArchitectureWhereItsModelsAgree) {
  EXPECT_EQ(total_dies("GFX950", "dpx"), 4);
  EXPECT_EQ(total_dies("gfx942", "cpx"), 1);
  EXPECT_THAT([] { return total_dies("gfx942", "spx"); },
              Fails(ErrorCode::bad_input, "mi308x: 4; mi300a: 6; mi300x, mi325x: 8"));
}

TEST(Catalog, ABadFileChangesNothing) {
  Catalog catalog;
  EXPECT_THAT(
      [&] { catalog.add_text("chips:\n- {chip: t4, dies: 2}\n- {chip: l4, dice: 2}", "mine"); },
      Fails(ErrorCode::bad_input, "mine:3: unknown key \"dice\""));
  EXPECT_EQ(catalog.total_dies("t4"), 1);
}

TEST(Sizes, EveryUnitIsBinary) {
  for (const char* size : {"20G", "20 GiB", "20gb", " 20480 Mi ", "21474836480", "20.0g"}) {
    EXPECT_EQ(parse_bytes(size), 20 * kGiB) << size;
  }
  for (const char* size : {"", "G", "-1G", "1e3", "1,5G", "1.5", "20 GiBs", "99999999P", "1..2G"}) {
    EXPECT_EQ(parse_bytes(size), std::nullopt) << size;
  }
}

TEST(Device, TheHostAnswersWithNoAllocation) {
  const Device host = device("host");
  const std::size_t before = test::allocations();
  const auto [free, total] = host.memory_info();
  EXPECT_EQ(test::allocations(), before);
  EXPECT_GT(free, 0);
  EXPECT_GT(total, free);
  EXPECT_EQ(host.memory_clock_rate(), 0);
}

TEST(Device, ASimulatedOneSaysSo) {
  const Device chip = device("sim:mi300x:cpx");
  EXPECT_EQ(chip.memory_clock_rate(), 1300);
  EXPECT_EQ(chip.memory_bus_width(), 8192);
  const DeviceMemoryInfo part = chip.partitions().at(7).memory_info();
  EXPECT_EQ(part.total, 24 * kGiB);
  EXPECT_TRUE(part.simulated);
}

TEST(System, ATestCanMakeItsOwn) {
  Machine machine;
  machine.devices.resize(2, {.vendor = "acme"});
  machine.devices[0].memory.total_bytes = 8 * kGiB;
  machine.devices[0].memory.used_bytes = kGiB;
  machine.devices[1].memory.free_bytes = Unknown{Reason::no_permission, "ask root"};
  const System system(machine);
  EXPECT_EQ(system.device("acme:0").memory_info().free, 7 * kGiB);
  EXPECT_THAT(
      [&] { return system.device("acme:1").memory_info(); },
      Fails(ErrorCode::unavailable, "acme:1: free memory is unknown (no permission: ask root)"));
}

TEST(Sysfs, ADeviceInResetIsNoLackOfPermission) {
  const Unknown resetting = read_failure("sys/class/drm/card0/device/gpu_busy_percent", EPERM);
  EXPECT_EQ(resetting.reason, Reason::invalid);
  EXPECT_THAT(resetting.detail, testing::HasSubstr("suspended or being reset"));
  EXPECT_EQ(read_failure("proc/7/fdinfo/3", EPERM).reason, Reason::no_permission);
  EXPECT_EQ(read_failure("sys/class/drm/card0/device/vendor", EACCES).reason,
            Reason::no_permission);
}

TEST(Processes, AreNamedOnlyInTheHostsNamespace) {
  for (const bool is_host : {true, false}) {
    const test::TempDir root;
    root.write("proc/7/comm", "local\n");
    std::filesystem::create_directories(root / "proc/self/ns");
    std::filesystem::create_symlink(is_host ? "pid:[4026531836]" : "pid:[4026532000]",
                                    root / "proc/self/ns/pid");
    const Process process = ProcessTable(Tree(root.path()), {}, std::make_shared<ProcessHistory>())
                                .driver_process(7, kGiB);
    EXPECT_EQ(process.name.value_or(""), is_host ? "local" : "");
  }
}

// Damaged input may be refused, but only as bad input.
void survives_damage(const std::string& sample, const std::function<void(std::string)>& parse) {
  std::mt19937 random(7);
  for (int round = 0; round < 200; ++round) {
    std::string text = sample;
    for (int edit = 0; edit <= round % 3; ++edit) {
      text.replace(random() % text.size(), random() % 4,
                   sample.substr(random() % sample.size(), 1 + random() % 4));
    }
    try {
      parse(text);
    } catch (const Error& error) {
      ASSERT_EQ(error.code(), ErrorCode::bad_input) << text;
    }
  }
}

TEST(Parsers, SurviveDamage) {
  const auto sample = test::source_dir() / "tests/machine/data/snapshot-v1.json";
  survives_damage(read_file(sample, kMaxSnapshotBytes), [](const std::string& text) {
    const std::string again = machine_json(System(parse_snapshot(text, "damaged")).read());
    EXPECT_NO_THROW(static_cast<void>(parse_snapshot(again, "again"))) << text;
  });
  survives_damage(std::string(catalog::builtin_files().back().yaml()),
                  [](const std::string& text) { Catalog().add_text(text, "damaged"); });
  survives_damage("sim:mi300x:cpx:nps4.3", [](const std::string& text) {
    EXPECT_TRUE(System(Machine()).device(text).identity().simulated);
  });
}

}  // namespace
}  // namespace accelscope
