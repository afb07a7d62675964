#include "trace/import/fields.hpp"

#include <charconv>
#include <cmath>
#include <nlohmann/json.hpp>

#include "core/fail.hpp"
#include "core/json_limits.hpp"
#include "core/text.hpp"
#include "trace/format/format.hpp"

namespace accelscope::trace {
namespace {

constexpr std::size_t kMaxDepth = 64;
constexpr std::size_t kMaxFields = 256;
constexpr std::size_t kMaxKeyBytes = 256;

class RecordReader final : public nlohmann::json::json_sax_t {
 public:
  RecordReader(std::string_view file, const std::function<void(const Fields&)>& on_record)
      : rest{.file = file}, record_{.file = file}, on_record_(on_record) {}

  bool null() override { return true; }
  bool binary(binary_t& /*value*/) override { return true; }
  bool boolean(bool value) override { return add(value ? "true" : "false"); }
  bool number_integer(number_integer_t value) override { return add(std::to_string(value)); }
  bool number_unsigned(number_unsigned_t value) override { return add(std::to_string(value)); }
  bool number_float(number_float_t /*value*/, const string_t& text) override { return add(text); }
  bool string(string_t& value) override { return add(value); }

  bool key(string_t& name) override {
    path_.resize(prefixes_.back());
    if (!path_.empty()) path_ += '.';
    path_ += lowercase(std::string_view(name).substr(0, kMaxKeyBytes));
    return true;
  }

  bool start_object(std::size_t /*size*/) override {
    if (at_list()) {
      path_.clear();
      record_.values.clear();
      ++record_.number;
    }
    return enter();
  }
  bool end_object() override {
    leave();
    if (at_list()) on_record_(record_);
    return true;
  }

  bool start_array(std::size_t /*size*/) override {
    if (list_depth_ == 0 && prefixes_.size() <= 1) {
      record_.unit = list_ = prefixes_.empty() ? "traceevents" : path_;
      record_.number = 0;
      list_depth_ = prefixes_.size() + 1;
      rest.values.emplace_back(list_, "");
    }
    return enter();
  }
  bool end_array() override {
    if (at_list()) list_depth_ = 0;
    leave();
    return true;
  }

  bool parse_error(std::size_t position, const std::string& /*token*/,
                   const nlohmann::json::exception& error) override {
    const std::string_view what = error.what();
    fail(ErrorCode::bad_input, "{}: is not valid JSON at byte {}: {}", rest.file, position,
         shorten(valid_utf8(what.substr(what.find("] ") + 2, 400)), 200));
  }

  Fields rest;

 private:
  [[nodiscard]] bool at_list() const { return list_depth_ != 0 && prefixes_.size() == list_depth_; }

  bool enter() {
    if (prefixes_.size() == kMaxDepth) {
      fail(ErrorCode::bad_input, "{}: nests deeper than the limit of {}", rest.file, kMaxDepth);
    }
    prefixes_.push_back(path_.size());
    return true;
  }
  void leave() {
    path_.resize(prefixes_.back());
    prefixes_.pop_back();
  }

  bool add(const std::string& text) {
    if (at_list()) {
      ++record_.number;
      if (list_ == "record_timer_ts" && !text.empty()) record_.reject("is not an id and a cycle");
      return true;
    }
    auto& values = (list_depth_ != 0 ? record_ : rest).values;
    // Of a list inside a record, only the first item is kept.
    if (!values.empty() && values.back().first == path_) return true;
    if (values.size() < kMaxFields || path_.find('.') == std::string::npos) {
      if (values.size() == 16 * kMaxFields) record_.reject("has over the limit of 4096 keys");
      values.emplace_back(path_, text);
    }
    return true;
  }

  Fields record_;
  const std::function<void(const Fields&)>& on_record_;
  std::string path_;
  std::vector<std::size_t> prefixes_;
  std::string list_;
  std::size_t list_depth_ = 0;
};

}  // namespace

std::optional<std::uint64_t> parse_whole(std::string_view text) {
  text = trim(text);
  const bool hex = text.starts_with("0x") || text.starts_with("0X");
  if (hex) text.remove_prefix(2);
  if (!hex && text.find('.') != std::string_view::npos) {
    while (text.ends_with('0')) text.remove_suffix(1);
    if (text.ends_with('.')) text.remove_suffix(1);
  }
  std::uint64_t number = 0;
  const char* end = text.data() + text.size();
  const auto result = std::from_chars(end - text.size(), end, number, hex ? 16 : 10);
  return result.ec == std::errc() && result.ptr == end ? std::optional(number) : std::nullopt;
}

std::optional<std::int64_t> parse_scaled(std::string_view text, std::int64_t scale) {
  text = trim(text);
  double number = 0;
  const char* end = text.data() + text.size();
  const char* start = end - text.size();
  const auto result = std::from_chars(start, end, number);
  number *= static_cast<double>(scale);
  if (result.ec != std::errc() || result.ptr != end ||
      !(std::abs(number) < static_cast<double>(kMaxTime)))
    return {};
  if (text.find_first_of("-eE") != std::string_view::npos) return std::llround(number);
  std::int64_t whole = 0;
  double fraction = 0;
  std::from_chars(std::from_chars(start, end, whole).ptr, end, fraction);
  return whole * scale + std::llround(fraction * static_cast<double>(scale));
}

const std::string* Fields::find(std::string_view key) const {
  for (const auto& [name, value] : values) {
    if (name == key) return &value;
  }
  return nullptr;
}

std::string_view Fields::text_or(std::string_view key, std::string_view absent) const {
  const std::string* value = find(key);
  return value ? *value : absent;
}

const std::string& Fields::text(std::string_view key) const {
  const std::string* value = find(key);
  if (!value) reject(fmt::format("has no \"{}\"", key));
  return *value;
}

std::uint64_t Fields::whole(std::string_view key, std::uint64_t most) const {
  const auto number = parse_whole(text(key));
  if (!number || *number > most) {
    reject(fmt::format("{} \"{:.40}\" is not a whole number from 0 to {}", key, text(key), most));
  }
  return *number;
}

std::int64_t Fields::scaled(std::string_view key, std::int64_t scale) const {
  const auto number = parse_scaled(text(key), scale);
  if (!number) reject(fmt::format("{} \"{:.40}\" is not a number in range", key, text(key)));
  return *number;
}

void Fields::reject(std::string_view cause) const {
  if (unit.empty()) fail(ErrorCode::bad_input, "{}: {}", file, cause);
  fail(ErrorCode::bad_input, "{}: {}{} {}: {}", file, unit, unit == "line" ? "" : " entry", number,
       cause);
}

Fields read_json_records(std::string_view text, std::string_view file,
                         const std::function<void(const Fields&)>& on_record) {
  check_json_spacing(text, file);
  RecordReader reader(file, on_record);
  nlohmann::json::sax_parse(text, &reader);
  return std::move(reader.rest);
}

}  // namespace accelscope::trace
