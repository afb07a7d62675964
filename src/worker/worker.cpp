#include "accelscope/worker.hpp"

#include <algorithm>

#include "core/fail.hpp"
#include "worker/core.hpp"

namespace accelscope {

using namespace worker;

namespace {

// Copies travel in pieces, so one of any size fits the messages.
constexpr std::uint64_t kPieceBytes = 4 << 20;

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
  std::string bytes;
  for (const auto& call : ticket.calls) bytes += call->reply.data;
  return bytes;
}

// An empty copy has one piece, so that it too fails on a freed buffer.
void for_each_piece(std::uint64_t size, auto&& visit) {
  std::uint64_t at = 0;
  do {
    visit(at, std::min(kPieceBytes, size - at));
  } while ((at += kPieceBytes) < size);
}

Ticket send_pieces(const MemberPtr& member, std::uint64_t size, auto&& request) {
  Ticket ticket{member};
  for_each_piece(size, [&](std::uint64_t at, std::uint64_t bytes) {
    ticket.calls.push_back(member->link->post(request(at, bytes), {}, Sender::goes_on));
  });
  return ticket;
}

Message write_request(const Buffer& to, std::uint64_t offset, std::span<const std::byte> bytes) {
  const std::string_view text(reinterpret_cast<const char*>(bytes.data()), bytes.size());
  return {.kind = Kind::write, .numbers = {to.id, offset}, .data = std::string(text)};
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

int Worker::size() const { return static_cast<int>(core().options.devices.size()); }
std::string Worker::device_id(int worker_id) const { return core().member(worker_id)->device_id; }
int Worker::pid(int worker_id) const { return core().member(worker_id)->link->pid(); }

Support Worker::supports(Capability capability, int worker_id) const {
  const Member& member = *core().member(worker_id);
  const bool able[] = {member.can_query, member.can_allocate, member.can_allocate, true};
  const auto index = static_cast<std::size_t>(capability);
  if (index >= std::size(able) || !able[index]) return Support::unsupported;
  return member.simulated ? Support::simulated : Support::hardware;
}

DeviceMemoryInfo Worker::device_memory_info(int worker_id, Timeout timeout) const {
  return as_memory_info(ask(core().member(worker_id), {Kind::memory_info}, timeout));
}

std::vector<DeviceMemoryInfo> Worker::all_device_memory_info(Timeout timeout) const {
  const Deadline deadline = deadline_of(timeout);
  std::vector<Ticket> tickets(size());
  for (int id = 0; id < size(); ++id) {
    tickets[id] = send(core().member(id), {Kind::memory_info}, Sender::waits);
  }
  std::vector<DeviceMemoryInfo> answers;
  answers.reserve(tickets.size());
  for (const Ticket& ticket : tickets) {
    require_success(ticket, deadline);
    answers.push_back(as_memory_info(ticket));
  }
  return answers;
}

ByteCount Worker::committed_device_memory(int worker_id, Timeout timeout) const {
  return as_count(ask(core().member(worker_id), {Kind::stats}, timeout));
}

AllocatorStats Worker::allocator_stats(int worker_id, Timeout timeout) const {
  return as_stats(ask(core().member(worker_id), {Kind::stats}, timeout));
}

ByteCount Worker::trim(int worker_id, Timeout timeout) {
  return as_count(ask(core().member(worker_id), {Kind::trim}, timeout));
}

Buffer Worker::malloc(std::uint64_t size, int worker_id) {
  return as_buffer(ask(core().member(worker_id), {Kind::malloc, {size}}));
}

void Worker::free(const Buffer& buffer) { ask(core().owner_of(buffer), {Kind::free, {buffer.id}}); }

void Worker::copy_to_device(const Buffer& to, std::span<const std::byte> from,
                            std::uint64_t offset) {
  const MemberPtr& member = core().owner_of(to);
  check_range(to.size, offset, from.size());
  for_each_piece(from.size(), [&](std::uint64_t at, std::uint64_t bytes) {
    ask(member, write_request(to, offset + at, from.subspan(at, bytes)));
  });
}

void Worker::copy_from_device(std::span<std::byte> to, const Buffer& from, std::uint64_t offset) {
  const MemberPtr& member = core().owner_of(from);
  check_range(from.size, offset, to.size());
  for_each_piece(to.size(), [&](std::uint64_t at, std::uint64_t bytes) {
    const Ticket piece = ask(member, {Kind::read, {from.id, offset + at, bytes}});
    piece.calls[0]->reply.data.copy(reinterpret_cast<char*>(to.data() + at), bytes);
  });
}

void Worker::copy(const Buffer& to, const Buffer& from, std::uint64_t size, std::uint64_t to_offset,
                  std::uint64_t from_offset) {
  const MemberPtr& target = core().owner_of(to);
  const MemberPtr& source = core().owner_of(from);
  if (target == source) return copy_async(to, from, size, to_offset, from_offset).get();
  check_range(to.size, to_offset, size);
  check_range(from.size, from_offset, size);
  for_each_piece(size, [&](std::uint64_t at, std::uint64_t bytes) {
    const Ticket piece = ask(source, {Kind::read, {from.id, from_offset + at, bytes}});
    ask(target, {.kind = Kind::write,
                 .numbers = {to.id, to_offset + at},
                 .data = std::move(piece.calls[0]->reply.data)});
  });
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
  const MemberPtr& member = core().owner_of(to);
  check_range(to.size, offset, from.size());
  const auto request = [&](std::uint64_t at, std::uint64_t bytes) {
    return write_request(to, offset + at, from.subspan(at, bytes));
  };
  return future(send_pieces(member, from.size(), request), as_nothing);
}

Future<std::string> Worker::copy_from_device_async(const Buffer& from, std::uint64_t size,
                                                   std::uint64_t offset) {
  const MemberPtr& member = core().owner_of(from);
  check_range(from.size, offset, size);
  const auto request = [&](std::uint64_t at, std::uint64_t bytes) {
    return Message{Kind::read, {from.id, offset + at, bytes}};
  };
  return future(send_pieces(member, size, request), as_bytes);
}

Future<void> Worker::copy_async(const Buffer& to, const Buffer& from, std::uint64_t size,
                                std::uint64_t to_offset, std::uint64_t from_offset) {
  const MemberPtr& member = core().owner_of(to);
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
  const MemberPtr& member = core().member(worker_id);
  if (core().options.level != WorkerLevel::chip) {
    fail(ErrorCode::unsupported,
         "a function cannot be sent to a child process; name one in a shared library");
  }
  return post_task(member, {}, std::move(function), std::move(input));
}

}  // namespace accelscope
