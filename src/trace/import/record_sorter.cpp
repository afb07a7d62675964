#include "trace/import/record_sorter.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <queue>
#include <tuple>

#include "core/fail.hpp"

namespace accelscope::trace {
namespace {

auto key_of(const TimedRecord& record) {
  return std::tuple(record.thread, record.time_ns, -record.end_ns(), !record.is_annotation);
}

void sort(std::vector<TimedRecord>& records) {
  std::stable_sort(records.begin(), records.end(),
                   [](const auto& a, const auto& b) { return key_of(a) < key_of(b); });
}

std::string temporary_folder() {
  const char* given = std::getenv("TMPDIR");
  return given != nullptr && *given != '\0' ? given : "/tmp";
}

[[noreturn]] void fail_in_temporary_file() {
  const std::string cause = errno_text();
  fail(ErrorCode::io, "sorting the records in {}: {}; TMPDIR may name another folder",
       temporary_folder(), cause);
}

}  // namespace

void RecordSorter::add(const TimedRecord& record) {
  if (records_.size() == most_in_memory_) spill();
  records_.push_back(record);
}

void RecordSorter::spill() {
  if (!file_) {
    std::string path = temporary_folder() + "/accelscope-XXXXXX";
    const int descriptor = mkostemp(path.data(), O_CLOEXEC);
    if (descriptor < 0) fail_in_temporary_file();
    unlink(path.c_str());
    file_.reset(fdopen(descriptor, "w+"));
  }
  sort(records_);
  if (!file_ ||
      std::fwrite(records_.data(), sizeof(TimedRecord), records_.size(), file_.get()) !=
          records_.size() ||
      std::fflush(file_.get()) != 0) {
    fail_in_temporary_file();
  }
  spilled_ += records_.size();
  records_.clear();
}

void RecordSorter::drain(const std::function<void(const TimedRecord&)>& visit) {
  if (file_) {
    spill();
    records_ = std::vector<TimedRecord>();
    return merge(visit);
  }
  sort(records_);
  for (const TimedRecord& record : records_) visit(record);
}

void RecordSorter::merge(const std::function<void(const TimedRecord&)>& visit) {
  struct Part {
    std::uint64_t next = 0;  // In the file.
    std::uint64_t end = 0;
    std::vector<TimedRecord> loaded;  // The first is last.
  };
  std::vector<Part> parts;
  for (std::uint64_t at = 0; at < spilled_; at += most_in_memory_) {
    parts.push_back({at, std::min(at + most_in_memory_, spilled_)});
  }
  const std::uint64_t share = most_in_memory_ / parts.size() + 1;

  using Head = std::pair<decltype(key_of({})), std::size_t>;
  std::priority_queue<Head, std::vector<Head>, std::greater<>> heads;
  const auto offer = [&](std::size_t index) {
    auto& [next, end, loaded] = parts[index];
    if (loaded.empty()) {
      if (next == end) return;
      loaded.resize(std::min(share, end - next));
      const auto bytes = static_cast<ssize_t>(loaded.size() * sizeof(TimedRecord));
      if (pread(fileno(file_.get()), loaded.data(), bytes, next * sizeof(TimedRecord)) != bytes) {
        fail_in_temporary_file();
      }
      next += loaded.size();
      std::reverse(loaded.begin(), loaded.end());
    }
    heads.emplace(key_of(loaded.back()), index);
  };
  for (std::size_t index = 0; index < parts.size(); ++index) offer(index);
  while (!heads.empty()) {
    const std::size_t index = heads.top().second;
    heads.pop();
    visit(parts[index].loaded.back());
    parts[index].loaded.pop_back();
    offer(index);
  }
}

}  // namespace accelscope::trace
