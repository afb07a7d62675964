#include "recording/producers/kernel/decoders.hpp"

#include "recording/periodic.hpp"

namespace accelscope::recording {

Decoders::Decoders(u32 count, Output& output, u32 source, Clocks clocks,
                   const protocol::Texts& texts) {
  for (u32 i = 0; i < count; ++i) readers_.emplace_back(output, source, clocks, texts);
  try {
    for (u32 i = 0; i < count; ++i) threads_.emplace_back(&Decoders::work, this, i);
  } catch (...) {
    stop();
    throw;
  }
}

void Decoders::start(const Task& task) {
  const std::lock_guard lock(mutex_);
  task_ = task;
  ++tasks_;
  busy_ = readers_.size();
  started_.notify_all();
}

void Decoders::wait() {
  std::unique_lock lock(mutex_);
  finished_.wait(lock, [&] { return busy_ == 0; });
}

void Decoders::stop() {
  {
    const std::lock_guard lock(mutex_);
    is_stopping_ = true;
  }
  started_.notify_all();
  for (std::thread& thread : threads_) thread.join();
  threads_.clear();
}

void Decoders::work(u32 index) {
  pthread_setname_np(pthread_self(), "ascope-decode");
  leave_signals_to_the_program();
  std::unique_lock lock(mutex_);
  for (u64 done = 0;; ++done) {
    started_.wait(lock, [&] { return is_stopping_ || tasks_ != done; });
    if (tasks_ == done) return;
    lock.unlock();
    run(index, task_);
    lock.lock();
    if (--busy_ == 0) finished_.notify_all();
  }
}

void Decoders::run(u32 index, const Task& task) {
  LogReader& reader = readers_[index];
  for (Delivery& delivery : task.deliveries) {
    if (delivery.decoder != index) continue;
    if (delivery.page != nullptr) {
      delivery.page->read(reader, delivery.words);
      continue;
    }
    LogPlace& log = *delivery.log;
    if (delivery.chunk_number != log.chunk_number) continue;  // An earlier one came too soon.
    if (delivery.words == nullptr) {
      reader.release_held(log);
      continue;
    }
    const bool is_whole = reader.read(log, {delivery.words, task.chunk_words}, task.is_urgent);
    delivery.is_done = delivery.is_complete && (is_whole || task.gives_up);
    if (!delivery.is_done) continue;
    reader.release_held(log);
    ++log.chunk_number;
    log.word = 0;
    log.in_segment = false;
  }
  if (task.flushes) reader.flush();
}

}  // namespace accelscope::recording
