#include "trace/format/detail_table.hpp"

#include "core/text.hpp"

namespace accelscope::trace {
namespace {

constexpr std::size_t kMaxAttributes = 64;
constexpr std::uint32_t kMaxFrames = 1 << 20;
constexpr const char* kLost = "(lost)";

}  // namespace

void DetailEncoder::add_record(RecordType type, std::uint32_t index, std::string_view body) {
  pending_.number(static_cast<std::uint8_t>(type))
      .text(ByteWriter().number(index).raw(body).view());
}

std::string DetailEncoder::take_pending() {
  std::string records(pending_.view());
  pending_.clear();
  return records;
}

std::uint32_t DetailEncoder::publish(std::string_view text) {
  const std::uint32_t name = intern_(text);
  if (name >= published_.size()) published_.resize(name + 1);
  if (!published_[name]) {
    const std::string_view kept =
        name + 1 == kMaxNames ? kTooManyNames : text.substr(0, kMaxNameBytes);
    add_record(RecordType::text, name, ByteWriter().text(kept).view());
  }
  published_[name] = true;
  return name;
}

std::uint32_t DetailEncoder::add_frame(std::uint32_t caller, std::string_view text) {
  const std::uint32_t name = publish(text);
  const std::uint64_t key = std::uint64_t{caller} << 32 | name;
  if (const auto known = frames_.find(key); known != frames_.end()) return known->second;
  const std::uint32_t stack = frames_.size() + 1;
  if (stack == kMaxFrames) return caller;
  add_record(RecordType::frame, stack, ByteWriter().number(stack - caller).number(name).view());
  return frames_[key] = stack;
}

std::uint32_t DetailEncoder::add_name(std::string_view text, const Details& details) {
  const std::uint32_t plain = publish(text);
  const std::size_t count = std::min(details.attributes.size(), kMaxAttributes);
  ByteWriter body;
  body.number(plain).number(details.stack).number(count);
  for (const auto& [name, value] : std::span(details.attributes).first(count)) {
    body.number(2 * std::uint64_t{publish(name)} + value.index());
    if (const auto* number = std::get_if<std::int64_t>(&value)) {
      body.signed_number(*number);
    } else {
      body.number(publish(std::get<std::string>(value)));
    }
  }
  std::string key(body.view());
  if (const auto known = names_.find(key); known != names_.end()) return known->second;
  const auto name = reserve_();
  if (!name) return plain;
  add_record(RecordType::details, *name, key);
  return names_[std::move(key)] = *name;
}

std::size_t DetailTable::read(RecordType type, ByteReader body, Names& names) {
  const std::uint32_t index = body.number_below(type == RecordType::frame ? kMaxFrames : kMaxNames);
  if (type == RecordType::text) {
    const std::string_view text = body.raw(body.number_below(kMaxNameBytes + 1));
    return names.try_emplace(index, valid_utf8(text)).second ? text.size() : 0;
  }
  if (type == RecordType::frame) {
    const std::uint32_t distance = body.number_below(index + 1);
    require(distance != 0);  // A caller comes before its callees, so no stack is a circle.
    frames_[index] = {index - distance, static_cast<std::uint32_t>(body.number_below(kMaxNames))};
    return 0;
  }
  std::size_t bytes = 0;
  const auto text_of = [&](std::uint64_t name) {
    const auto found = names.find(name);
    std::string text = found != names.end() ? found->second : kLost;
    bytes += text.size();
    return text;
  };
  Entry entry{static_cast<std::uint32_t>(body.number_below(kMaxNames))};
  entry.details.stack = body.number_below(kMaxFrames);
  entry.details.attributes.resize(body.number_below(kMaxAttributes + 1));
  for (Attribute& attribute : entry.details.attributes) {
    const std::uint64_t key = body.number();
    attribute.name = text_of(key / 2);
    attribute.value = static_cast<std::int64_t>(key % 2 == 0 ? body.signed_number() : 0);
    if (key % 2 != 0) attribute.value = text_of(body.number());
    bytes += sizeof attribute;
  }
  require(entry.plain < index);
  return entries_.try_emplace(index, std::move(entry)).second ? bytes : 0;
}

const Details* DetailTable::details(std::uint32_t name) const {
  const auto found = entries_.find(name);
  return found != entries_.end() ? &found->second.details : nullptr;
}

std::uint32_t DetailTable::plain_name(std::uint32_t name) const {
  const auto found = entries_.find(name);
  return found != entries_.end() ? found->second.plain : name;
}

Frame DetailTable::frame(std::uint32_t stack, const Names& names) const {
  const auto node = frames_.find(stack);
  if (node == frames_.end()) return {kLost};
  const auto text = names.find(node->second.text);
  return {text != names.end() ? std::string_view(text->second) : kLost, node->second.caller};
}

}  // namespace accelscope::trace
