#include "launcher/own_recording.hpp"

#include <unistd.h>

#include "inject/interface.hpp"
#include "recording/ambient.hpp"

namespace accelscope::launcher {

OwnRecording::OwnRecording(const RecordOptions& options)
    : interval_(options.interval),
      parts_(options),
      process_(getpid()),
      sampler_(std::make_unique<recording::Sampler>(parts_.samples_path(),
                                                    recording::ProcessTree(process_, true))) {}

// A forked child has no such thread, and must leave its parent's file alone.
OwnRecording::~OwnRecording() {
  if (getpid() != process_) std::ignore = std::make_tuple(ticks_.release(), sampler_.release());
}

void OwnRecording::call(const char* function) const {
  reinterpret_cast<void (*)()>(injected_function(library_, function))();
}

void OwnRecording::start() {
  try {
    sampler_->sample();
    call(inject::kStartFunction);
  } catch (const Error&) {
    parts_.discard();
    throw;
  }
  ticks_ = std::make_unique<recording::Periodic>(interval_, [this] {
    sampler_->sample();
    const std::lock_guard lock(mutex_);
    parts_.keep_time();
    return true;
  });
}

void OwnRecording::learn(const void* function, const char* name, const void* image) const {
  reinterpret_cast<void (*)(const void*, const char*, const void*)>(
      injected_function(library_, inject::kLearnFunction))(function, name, image);
}

void OwnRecording::set_open(bool open) {
  if (!open) call(inject::kWaitFunction);
  const std::lock_guard lock(mutex_);
  parts_.set_open(open);
  call(inject::kStartFunction);  // It looks at the window now, so the very next launch is covered.
}

std::vector<std::string> OwnRecording::stop() {
  call(inject::kWaitFunction);
  reinterpret_cast<void (*)(const char*)>(injected_function(library_, inject::kStopFunction))(
      parts_.folder().c_str());
  recording::close_ambient_sessions(parts_.folder());
  ticks_.reset();
  sampler_->sample();
  sampler_->finish();
  return parts_.join().warnings;
}

}  // namespace accelscope::launcher
