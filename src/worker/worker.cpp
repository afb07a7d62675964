#include "accelscope/worker.hpp"

#include <algorithm>

#include "core/fail.hpp"
#include "launcher/own_ledger.hpp"
#include "worker/core.hpp"
#include "worker/staging.hpp"

namespace accelscope {

using namespace worker;

namespace {

// What a copy between two workers holds in this process.
constexpr std::uint64_t kRelayBytes = 64 << 20;

using MemberPtr = std::shared_ptr<const Member>;

Ticket ask(const MemberPtr& member, Message request, Timeout timeout = {}) {
  const Deadline deadline = deadline_of(timeout);
  Ticket ticket = send(member, std::move(request), Sender::waits);
  require_success(ticket, deadline);
  return ticket;
}

template <class T>
Future<T> future(Ticket ticket, T (*decode)(const Ticket&)) {
  return {std::make_shared<const Ticket>(std::move(ticket)), decode};
}

template <class T>
Future<T> post(const MemberPtr& member, Message request, T (*decode)(const Ticket&)) {
  return future(send(member, std::move(request), Sender::goes_on), decode);
}

void as_nothing(const Ticket& /*ticket*/) {}

DeviceMemoryInfo as_memory_info(const Ticket& ticket) {
  return {ticket.numbers()[0], ticket.numbers()[1], ticket.member->simulated};
}

AllocatorStats as_stats(const Ticket& ticket) {
  const auto [committed, live, peak_committed, peak_live, buffers] = ticket.numbers();
  return {committed, live, peak_committed, peak_live, buffers, ticket.member->simulated};
}

ByteCount as_count(const Ticket& ticket) { return {ticket.numbers()[0], ticket.member->simulated}; }

Buffer as_buffer(const Ticket& ticket) {
  const Member& member = *ticket.member;
  return {member.owner, ticket.numbers()[0], ticket.numbers()[1], member.worker_id,
          member.simulated};
}

std::string as_bytes(const Ticket& ticket) {
  return ticket.bytes ? std::string(ticket.bytes.get(), ticket.byte_count)
                      : ticket.call->reply.data;
}

// A request does not say whether its host memory is constant. A write only reads it.
std::span<char> chars_of(std::span<const std::byte> bytes) {
  return {const_cast<char*>(reinterpret_cast<const char*>(bytes.data())), bytes.size()};
}

Ticket post_transfer(const MemberPtr& member, Kind kind, const Buffer& buffer, std::uint64_t offset,
                     std::span<char> host, Sender sender, std::shared_ptr<char[]> owner = {}) {
  check_range(buffer.size, offset, host.size());
  Request request{{kind, {buffer.id, offset, host.size()}}, {}, host, std::move(owner)};
  return {member, member->link->post(std::move(request), sender)};
}

void transfer(const MemberPtr& member, Kind kind, const Buffer& buffer, std::uint64_t offset,
              std::span<char> host) {
  const Ticket ticket = post_transfer(member, kind, buffer, offset, host, Sender::waits);
  try {
    require_success(ticket, Deadline::max());
  } catch (...) {
    member->link->abandon_copy(*ticket.call);
    throw;
  }
}

// Nobody could free a buffer whose `malloc` was interrupted.
void undo_malloc(const Ticket& ticket) {
  constexpr std::chrono::seconds kLongestMalloc(5);
  if (!cancel(ticket) && ticket.member->link->wait(*ticket.call, deadline_in(kLongestMalloc)) &&
      ticket.call->reply.kind == Kind::success) {
    static_cast<void>(send(ticket.member, {Kind::free, {ticket.numbers()[0]}}, Sender::goes_on));
  }
}

template <class Answer>
std::vector<Answer> ask_memory_of_all(const std::vector<MemberPtr>& members, Timeout timeout,
                                      Answer (*answer)(const Ticket&, Deadline)) {
  const Deadline deadline = deadline_of(timeout);
  std::vector<Ticket> tickets;
  tickets.reserve(members.size());
  for (const MemberPtr& member : members) {
    tickets.push_back(send(member, {Kind::memory_info}, Sender::waits));
  }
  std::vector<Answer> answers;
  answers.reserve(tickets.size());
  for (const Ticket& ticket : tickets) answers.push_back(answer(ticket, deadline));
  return answers;
}

DeviceMemoryInfo memory_or_error(const Ticket& ticket, Deadline deadline) {
  require_success(ticket, deadline);
  return as_memory_info(ticket);
}

Reading<DeviceMemoryInfo> memory_or_reason(const Ticket& ticket, Deadline deadline) {
  try {
    return {memory_or_error(ticket, deadline),
            ticket.member->simulated ? Source::simulated : Source::driver};
  } catch (const Error& error) {
    const Reason reason = error.code() == ErrorCode::timed_out     ? Reason::timed_out
                          : error.code() == ErrorCode::unsupported ? Reason::unsupported
                          : error.code() == ErrorCode::driver      ? Reason::invalid
                                                                   : Reason::device_lost;
    return Unknown{reason, error.what()};
  }
}

void require_owner(const Member& member, const Buffer& buffer) {
  if (buffer.owner != member.owner) {
    fail(ErrorCode::foreign_buffer, "{}: buffer {} belongs to another worker", member.label(),
         buffer.id);
  }
}

Future<std::string> post_task(const MemberPtr& member, std::string name, TaskFunction function,
                              TaskInput input) {
  Message request{.kind = Kind::task, .name = std::move(name), .data = std::move(input.arguments)};
  for (const Buffer& buffer : input.buffers) {
    require_owner(*member, buffer);
    request.buffers.push_back(buffer.id);
  }
  return future(send(member, std::move(request), Sender::goes_on, std::move(function)), as_bytes);
}

}  // namespace

Worker::Worker(WorkerOptions options, const char* program_dir)
    : core_(std::make_unique<Core>(std::move(options), program_dir)) {}
Worker::Worker(Worker&&) noexcept = default;
Worker& Worker::operator=(Worker&&) noexcept = default;
Worker::~Worker() = default;

Worker::Core& Worker::core() const {
  if (!core_) fail(ErrorCode::closed, "the worker has been moved from");
  return *core_;
}

void Worker::start() { core().start(); }

void Worker::close() {
  if (core_) core_->close(Interrupts::heeded);
}

void Worker::restart(int worker_id) { core().restart(worker_id); }
bool Worker::alive(int worker_id) const { return core().member(worker_id)->link->alive(); }

int Worker::size() const { return static_cast<int>(core().options.devices.size()); }
std::string Worker::device_id(int worker_id) const { return core().member(worker_id)->device_id; }
int Worker::pid(int worker_id) const { return core().member(worker_id)->link->pid(); }

Support Worker::supports(Capability capability, int worker_id) const {
  const MemberPtr member = core().member(worker_id);
  const bool able[] = {member->can_query, member->can_allocate, member->can_allocate, true};
  const auto index = static_cast<std::size_t>(capability);
  if (index >= std::size(able) || !able[index]) return Support::unsupported;
  return member->simulated ? Support::simulated : Support::hardware;
}

DeviceMemoryInfo Worker::device_memory_info(int worker_id, Timeout timeout) const {
  return as_memory_info(ask(core().member(worker_id), {Kind::memory_info}, timeout));
}

std::vector<DeviceMemoryInfo> Worker::all_device_memory_info(Timeout timeout) const {
  return ask_memory_of_all(core().members(), timeout, memory_or_error);
}

std::vector<Reading<DeviceMemoryInfo>> Worker::each_device_memory_info(Timeout timeout) const {
  return ask_memory_of_all(core().members(), timeout, memory_or_reason);
}

ByteCount Worker::committed_device_memory(int worker_id, Timeout timeout) const {
  return as_count(ask(core().member(worker_id), {Kind::stats}, timeout));
}

AllocatorStats Worker::allocator_stats(int worker_id, Timeout timeout) const {
  return as_stats(ask(core().member(worker_id), {Kind::stats}, timeout));
}

std::vector<DeviceLedger> Worker::memory_ledger(int worker_id, Timeout timeout) const {
  return launcher::read_snapshot(
      as_bytes(ask(core().member(worker_id), core().ledger_request(), timeout)));
}

ByteCount Worker::trim(int worker_id, Timeout timeout) {
  return as_count(ask(core().member(worker_id), {Kind::trim}, timeout));
}

Buffer Worker::malloc(std::uint64_t size, int worker_id) {
  const Ticket ticket = send(core().member(worker_id), {Kind::malloc, {size}}, Sender::waits);
  try {
    require_success(ticket, Deadline::max());
  } catch (...) {
    undo_malloc(ticket);
    throw;
  }
  return as_buffer(ticket);
}

void Worker::free(const Buffer& buffer) { ask(core().owner_of(buffer), {Kind::free, {buffer.id}}); }

void Worker::copy_to_device(const Buffer& to, std::span<const std::byte> from,
                            std::uint64_t offset) {
  transfer(core().owner_of(to), Kind::write, to, offset, chars_of(from));
}

void Worker::copy_from_device(std::span<std::byte> to, const Buffer& from, std::uint64_t offset) {
  transfer(core().owner_of(from), Kind::read, from, offset, chars_of(to));
}

void Worker::copy(const Buffer& to, const Buffer& from, std::uint64_t size, std::uint64_t to_offset,
                  std::uint64_t from_offset) {
  const MemberPtr target = core().owner_of(to);
  const MemberPtr source = core().owner_of(from);
  if (target == source) return copy_async(to, from, size, to_offset, from_offset).get();
  check_range(to.size, to_offset, size);
  check_range(from.size, from_offset, size);
  const auto relay = blank_memory(std::min(size, kRelayBytes));
  std::uint64_t at = 0;
  do {  // An empty copy too fails on a freed buffer.
    const std::span piece(relay.get(), std::min(size - at, kRelayBytes));
    transfer(source, Kind::read, from, from_offset + at, piece);
    transfer(target, Kind::write, to, to_offset + at, piece);
  } while ((at += kRelayBytes) < size);
}

Future<DeviceMemoryInfo> Worker::device_memory_info_async(int worker_id) const {
  return post(core().member(worker_id), {Kind::memory_info}, as_memory_info);
}

Future<AllocatorStats> Worker::allocator_stats_async(int worker_id) const {
  return post(core().member(worker_id), {Kind::stats}, as_stats);
}

Future<Buffer> Worker::malloc_async(std::uint64_t size, int worker_id) {
  return post(core().member(worker_id), {Kind::malloc, {size}}, as_buffer);
}

Future<void> Worker::free_async(const Buffer& buffer) {
  return post(core().owner_of(buffer), {Kind::free, {buffer.id}}, as_nothing);
}

Future<void> Worker::copy_to_device_async(const Buffer& to, std::span<const std::byte> from,
                                          std::uint64_t offset) {
  const MemberPtr member = core().owner_of(to);
  check_range(to.size, offset, from.size());
  const auto copy = snapshot(chars_of(from));
  return future(post_transfer(member, Kind::write, to, offset, {copy.get(), from.size()},
                              Sender::goes_on, copy),
                as_nothing);
}

Future<std::string> Worker::copy_from_device_async(const Buffer& from, std::uint64_t size,
                                                   std::uint64_t offset) {
  const MemberPtr member = core().owner_of(from);
  check_range(from.size, offset, size);
  const auto bytes = blank_memory(size);
  Ticket ticket =
      post_transfer(member, Kind::read, from, offset, {bytes.get(), size}, Sender::goes_on, bytes);
  ticket.bytes = bytes;
  ticket.byte_count = size;
  return future(std::move(ticket), as_bytes);
}

Future<void> Worker::copy_to_device_borrowing(const Buffer& to, std::span<const std::byte> from,
                                              std::uint64_t offset) {
  return future(
      post_transfer(core().owner_of(to), Kind::write, to, offset, chars_of(from), Sender::goes_on),
      as_nothing);
}

Future<void> Worker::copy_from_device_borrowing(std::span<std::byte> to, const Buffer& from,
                                                std::uint64_t offset) {
  return future(
      post_transfer(core().owner_of(from), Kind::read, from, offset, chars_of(to), Sender::goes_on),
      as_nothing);
}

Future<void> Worker::copy_async(const Buffer& to, const Buffer& from, std::uint64_t size,
                                std::uint64_t to_offset, std::uint64_t from_offset) {
  const MemberPtr member = core().owner_of(to);
  require_owner(*member, from);
  return post(member, {Kind::copy, {to.id, to_offset, from.id, from_offset, size}}, as_nothing);
}

Future<std::string> Worker::submit(const std::filesystem::path& library, std::string_view function,
                                   TaskInput input, int worker_id) {
  // The child keeps the folder that it started in. A bare name is the loader's to find.
  std::error_code ignored;
  std::string name =
      library.has_parent_path() ? std::filesystem::absolute(library, ignored) : library;
  name.append(1, '\0').append(function);
  return post_task(core().member(worker_id), std::move(name), {}, std::move(input));
}

Future<std::string> Worker::submit(TaskFunction function, TaskInput input, int worker_id) {
  const MemberPtr member = core().member(worker_id);
  if (core().options.level != WorkerLevel::chip) {
    fail(ErrorCode::unsupported,
         "a function cannot be sent to a child process; name one in a shared library");
  }
  return post_task(member, {}, std::move(function), std::move(input));
}

}  // namespace accelscope
