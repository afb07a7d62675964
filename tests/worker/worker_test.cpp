#include <gtest/gtest.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <random>
#include <set>
#include <thread>

#include "accelscope/system.hpp"
#include "workers.hpp"

namespace accelscope::test {
namespace {

using namespace std::chrono_literals;

TaskInput until_exists(const std::filesystem::path& path) { return {{}, path.string() + '\0'}; }

TEST(Workers, RouteByPlaceInTheListInEveryOrder) {
  std::vector<std::string> chips{"sim:mi250x", "sim:mi300x", "sim:mi325x"};
  do {
    Worker worker = started({chips});
    std::set<std::uint64_t> totals;
    for (int id = 0; id < 3; ++id) (void)worker.malloc_async((id + 1) * kGiB, id);
    const auto all = worker.all_device_memory_info();
    for (int id = 0; id < 3; ++id) {
      const auto [free, total] = worker.device_memory_info(id);
      EXPECT_EQ(total, device(chips[id]).memory_info().total);
      EXPECT_EQ(total - free, (id + 1) * kGiB);
      EXPECT_EQ(all[id].free, free);
      EXPECT_EQ(worker.committed_device_memory(id), total - free);
      EXPECT_EQ(worker.submit(tasks(), "name_device", {}, id).get(), chips[id]);
      EXPECT_NE(worker.pid(id), getpid());
      totals.insert(total);
    }
    ASSERT_EQ(totals.size(), 3);
  } while (std::next_permutation(chips.begin(), chips.end()));
}

// Threads share the workers. Each keeps a model of its own buffers and never waits for its changes,
// so a reply that overtook a request, or went to another thread, would disagree with the model.
void exercise(Worker& worker, unsigned seed) {
  std::mt19937 random(seed);
  const int id = static_cast<int>(seed) % worker.size();
  std::vector<std::pair<Future<std::string>, std::string>> expected;
  for (int round = 0; round < 12; ++round) {
    std::string model(random() % 8 == 0 ? 300'000 : 1 + random() % 300, 'a');
    const Buffer buffer = worker.malloc(model.size(), id);
    worker.copy_to_device_async(buffer, bytes_of(model));
    for (int step = 0; step < 20; ++step) {
      const char value = static_cast<char>(random());
      const std::size_t at = random() % model.size();
      switch (random() % 5) {
        case 0:
          worker.copy_to_device_async(buffer, bytes_of({&value, 1}), at);
          model[at] = value;
          break;
        case 1:
          worker.submit(tasks(), "add", {{buffer}, {value}}, id);
          for (char& byte : model) byte = static_cast<char>(byte + value);
          break;
        case 2:
          expected.emplace_back(worker.copy_from_device_async(buffer, buffer.size), model);
          break;
        case 3:
          ASSERT_TRUE(contents(worker, buffer) == model);
          break;
        default:
          ASSERT_GE(worker.allocator_stats(id).live_bytes, buffer.size);
      }
    }
    worker.free_async(buffer);
    ASSERT_THAT([&] { contents(worker, buffer); }, Fails(ErrorCode::freed_buffer, "freed"));
  }
  for (const auto& [future, model] : expected) ASSERT_TRUE(future.get() == model);
}

TEST(Workers, KeepTheOrderOfManyThreads) {
  for (const WorkerOptions& options : {WorkerOptions{{"sim:mi300x", "sim:mi325x"}},
                                       WorkerOptions{{"sim:mi300x"}, WorkerLevel::chip}}) {
    Worker worker = started(options);
    std::vector<std::jthread> threads;
    threads.reserve(8);
    for (unsigned seed = 0; seed < 8; ++seed)
      threads.emplace_back(exercise, std::ref(worker), seed);
    threads.clear();
    for (int id = 0; id < worker.size(); ++id) EXPECT_EQ(worker.allocator_stats(id).live_bytes, 0);
  }
}

TEST(Workers, ABusyOneHoldsUpOnlyItsOwnQueries) {
  const TempDir folder;
  Worker worker = started({{"sim:mi300x", "host"}});
  const Buffer buffer = worker.malloc(8 * kMiB);
  const auto task = worker.submit(tasks(), "await_file", until_exists(folder / "go"));
  worker.copy_to_device_async(buffer, bytes_of(std::string(buffer.size, 'x')));
  (void)worker.malloc_async(kGiB);
  EXPECT_THAT([&] { (void)worker.device_memory_info(0, 20ms); },
              Fails(ErrorCode::timed_out, "worker 0"));
  EXPECT_FALSE(worker.device_memory_info(1).simulated);
  EXPECT_FALSE(task.ready());
  folder.write("go", "");
  EXPECT_EQ(worker.committed_device_memory(), kGiB + 8 * kMiB);
  EXPECT_TRUE(task.ready());
}

TEST(Workers, ASimulatedDeviceRunsOutExactlyAtItsCapacity) {
  Worker worker = started({{"sim:mi300x"}});
  worker.free(worker.malloc(100 * kGiB));  // Pooled bytes give way.
  const Buffer most = worker.malloc(190 * kGiB);
  EXPECT_THAT([&] { (void)worker.malloc(2 * kGiB + 1); },
              Fails(ErrorCode::out_of_memory,
                    "needs 2.0 GiB (2,147,483,649 bytes) but 2.0 GiB is free of 192.0 GiB; this "
                    "worker holds 190.0 GiB in 1 buffer"));
  (void)worker.malloc(2 * kGiB);
  EXPECT_EQ(worker.device_memory_info().free, 0);
  EXPECT_TRUE(worker.committed_device_memory().simulated);
  worker.copy_to_device(most, bytes_of("end"), most.size - 3);
  EXPECT_EQ(worker.copy_from_device_async(most, 3, most.size - 3).get(), "end");
}

TEST(Workers, EachMistakeHasItsOwnError) {
  Worker worker({{"sim:mi300x", "host"}});
  EXPECT_THAT([&] { (void)worker.device_memory_info(); }, Fails(ErrorCode::not_started, "start()"));
  worker.start();
  for (const int id : {-1, 2}) {
    EXPECT_THAT([&] { (void)worker.malloc(1, id); }, Fails(ErrorCode::bad_worker, "0 to 1"));
  }
  const Buffer buffer = worker.malloc(8);
  Worker other = started({{"host"}, WorkerLevel::chip});
  for (const Buffer& foreign : {other.malloc(8), Buffer()}) {
    EXPECT_THAT([&] { worker.free(foreign); }, Fails(ErrorCode::foreign_buffer, "not made by"));
  }
  EXPECT_THAT([&] { worker.submit(tasks(), "add", {{buffer}}, 1); },
              Fails(ErrorCode::foreign_buffer, "another worker"));
  EXPECT_THAT([&] { worker.copy_to_device(buffer, bytes_of("ab"), UINT64_MAX); },
              Fails(ErrorCode::bad_input, "do not fit"));
  EXPECT_THAT([&] { worker.copy(buffer, buffer, 4, 0, 3); },
              Fails(ErrorCode::bad_input, "overlap"));
  EXPECT_THAT([&] { (void)worker.malloc(0); }, Fails(ErrorCode::bad_input, "one byte"));
  EXPECT_THAT([&] { worker.submit(tasks(), "nothing").get(); },
              Fails(ErrorCode::task_failed, "exports no"));
  EXPECT_THAT(
      [&] {
        worker.submit(tasks(), "refuse", {{}, "why"}).get();
      },
      Fails(ErrorCode::task_failed, "refuse returned 7: why"));
  worker.free(buffer);
  (void)worker.malloc(8);  // It takes the same memory, but not the same handle.
  EXPECT_THAT([&] { worker.free(buffer); }, Fails(ErrorCode::freed_buffer, "freed"));
  const auto last = worker.submit(tasks(), "echo", {{}, "sent before close"});
  worker.close();
  EXPECT_EQ(last.get(), "sent before close");
  EXPECT_THAT([&] { (void)worker.device_memory_info(); }, Fails(ErrorCode::closed, "closed"));
  EXPECT_THAT([&] { worker.start(); }, Fails(ErrorCode::closed, "closed"));
}

TEST(Workers, AFailedStartSaysWhy) {
  EXPECT_THAT([] { started({{"host", "sim:nothing"}}); }, Fails(ErrorCode::bad_input, "worker 1"));
  EXPECT_THAT(
      [] {
        started({{"host"}, {}, {"/no/such/program"}});
      },
      Fails(ErrorCode::unavailable, "/no/such/program"));
  EXPECT_THAT(
      [] {
        started({{"host"}, {}, {"false"}});
      },
      Fails(ErrorCode::worker_died, "status 1"));
  EXPECT_THAT(
      [] {
        started({{"host"}, {}, {"sleep", "600"}, 50ms});
      },
      Fails(ErrorCode::timed_out, "no answer"));
}

TEST(Workers, CopyBetweenTwo) {
  Worker worker = started({{"sim:mi300x", "host"}});
  const Buffer from = worker.malloc(5, 0);
  const Buffer to = worker.malloc(3, 1);
  worker.copy_to_device_async(from, bytes_of("hello"));
  worker.copy(to, from, 3, 0, 2);
  EXPECT_EQ(contents(worker, to), "llo");
}

TEST(Workers, ADeadChildFailsItsOwnRequestsWithItsStatus) {
  const TempDir folder;
  Worker worker = started({{"host", "host", "host"}});
  worker.submit(tasks(), "quit", {{}, "\3"}, 0);
  worker.submit(tasks(), "await_file", until_exists(folder / "never"), 1);
  const auto pending = worker.device_memory_info_async(1);
  kill(worker.pid(1), SIGKILL);
  EXPECT_THAT([&] { (void)worker.malloc(1, 0); },
              Fails(ErrorCode::worker_died, "exited with status 3"));
  EXPECT_THAT([&] { pending.get(); }, Fails(ErrorCode::worker_died, "killed by signal 9"));
  EXPECT_THAT([&] { worker.trim(1); }, Fails(ErrorCode::worker_died, "killed by signal 9"));
  EXPECT_GT(worker.device_memory_info(2).total, 0);
}

TEST(Workers, TheLivingAnswerAndTheDeadRestart) {
  Worker worker = started({{"host", "sim:mi300x"}});
  worker.submit(tasks(), "quit", {{}, "\3"}, 0);
  const auto answers = worker.each_device_memory_info();
  EXPECT_EQ(answers[0].unknown().reason, Reason::device_lost);
  EXPECT_EQ(answers[1]->total, device("sim:mi300x").memory_info().total);
  EXPECT_FALSE(worker.alive(0));
  worker.restart(0);
  EXPECT_TRUE(worker.each_device_memory_info()[0]);
}

TEST(Workers, CopiesAndCancellationsFromManyThreadsKeepTheirOrder) {
  for (const WorkerLevel level : {WorkerLevel::host, WorkerLevel::chip}) {
    Worker worker = started({{"host"}, level});
    std::vector<std::jthread> threads;
    threads.reserve(3);
    for (unsigned seed = 0; seed < 3; ++seed) {
      threads.emplace_back([&worker, seed] {
        std::mt19937 random(seed);
        for (int round = 0; round < 12; ++round) {
          const std::string first(1 + random() % (1U << (random() % 25)), 'a');
          const std::string second(first.size(), 'b');
          const Buffer buffer = worker.malloc(first.size());
          const auto borrowed = worker.copy_to_device_borrowing(buffer, bytes_of(first));
          auto doubtful = worker.copy_to_device_async(buffer, bytes_of(second));
          const auto read = worker.copy_from_device_async(buffer, buffer.size);
          const bool cancelled = doubtful.cancel();
          EXPECT_TRUE(read.get() == (cancelled ? first : second));
          EXPECT_TRUE(borrowed.ready());
          EXPECT_EQ(doubtful.cancelled(), cancelled);
          worker.free(buffer);
        }
      });
    }
  }
}

TEST(Workers, CloseEndsAStuckChild) {
  const TempDir folder;
  Worker worker = started({.devices = {"host"}, .close_timeout = 20ms});
  const int pid = worker.pid();
  const auto stuck = worker.submit(tasks(), "await_file", until_exists(folder / "never"));
  worker.close();
  EXPECT_THAT([&] { stuck.get(); }, Fails(ErrorCode::closed, "before it answered"));
  EXPECT_NE(kill(pid, 0), 0);
}

TEST(Workers, ChildrenOutliveTheThreadThatStartedThem) {
  Worker worker({{"host"}});
  std::jthread([&] { worker.start(); }).join();
  std::this_thread::sleep_for(20ms);
  EXPECT_GT(worker.device_memory_info().total, 0);
}

TEST(Workers, AChipWorkerRunsFunctions) {
  Worker worker = started({{"host"}, WorkerLevel::chip});
  const auto size = [](const accelscope_task& task) {
    return std::to_string(task.buffer_sizes[0]);
  };
  EXPECT_EQ(worker.submit(size, {{worker.malloc(42)}}).get(), "42");
  const auto deadlock = [&](const accelscope_task&) { return std::to_string(worker.trim()); };
  EXPECT_THAT([&] { worker.submit(deadlock).get(); },
              Fails(ErrorCode::task_failed, "its own worker"));
  EXPECT_THAT([&] { started({{"host"}}).submit(size); },
              Fails(ErrorCode::unsupported, "shared library"));
}

}  // namespace
}  // namespace accelscope::test
