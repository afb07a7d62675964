#include "trace/import/json_records.hpp"

#include <algorithm>
#include <array>
#include <nlohmann/json.hpp>

#include "core/fail.hpp"
#include "core/text.hpp"

namespace accelscope::trace {
namespace {

constexpr std::size_t kMaxDepth = 64;
constexpr std::size_t kMaxFields = 256;
constexpr std::size_t kMaxKeyBytes = 256;
constexpr std::size_t kLinesListed = 5;
constexpr std::string_view kEvents = "traceevents";

// Shows how far the library has read.
struct Cursor {
  using iterator_category = std::input_iterator_tag;
  using value_type = char;
  using difference_type = std::ptrdiff_t;
  using pointer = const char*;
  using reference = char;

  char operator*() const { return **place; }
  Cursor& operator++() {
    ++*place;
    return *this;
  }
  bool operator==(const Cursor& other) const { return *place == *other.place; }

  const char** place;
};

void extend_path(std::string& path, std::string_view key) {
  if (!path.empty()) path += '.';
  path += lowercase(key.substr(0, kMaxKeyBytes));
}

// Adds the texts within one JSON value to some fields.
class ValueReader final : public nlohmann::json::json_sax_t {
 public:
  /// Returns how many bytes the value takes, or none if it is not valid.
  std::optional<std::size_t> read(std::string_view text, std::string_view path, Fields& into) {
    into_ = &into;
    path_ = path;
    prefixes_.clear();
    const char* at = text.data();
    const char* end = at + text.size();
    if (!nlohmann::json::sax_parse(Cursor{&at}, Cursor{&end}, this,
                                   nlohmann::json::input_format_t::json, false)) {
      error_at = at - text.data();
      return {};
    }
    // A number ends only at the character after it.
    const bool number = text[0] == '-' || (text[0] >= '0' && text[0] <= '9');
    return at - text.data() - (number && (at[-1] < '0' || at[-1] > '9') ? 1 : 0);
  }

  bool null() override { return true; }
  bool binary(binary_t& /*value*/) override { return true; }
  bool boolean(bool value) override { return add(value ? "true" : "false"); }
  bool number_integer(number_integer_t value) override { return add(std::to_string(value)); }
  bool number_unsigned(number_unsigned_t value) override { return add(std::to_string(value)); }
  bool number_float(number_float_t /*value*/, const string_t& text) override { return add(text); }
  bool string(string_t& value) override { return add(value); }

  bool key(string_t& name) override {
    path_.resize(prefixes_.back());
    extend_path(path_, name);
    return true;
  }
  bool start_object(std::size_t /*size*/) override { return enter(); }
  bool end_object() override { return leave(); }
  bool start_array(std::size_t /*size*/) override { return enter(); }
  bool end_array() override { return leave(); }

  bool parse_error(std::size_t /*position*/, const std::string& /*token*/,
                   const nlohmann::json::exception& failure) override {
    const std::string_view what = failure.what();
    const std::size_t dash = what.find(" - ");
    error = what.substr(dash != what.npos ? dash + 3 : what.find("] ") + 2, 400);
    return false;
  }

  std::string error;
  std::size_t error_at = 0;

 private:
  bool enter() {
    if (prefixes_.size() == kMaxDepth) {
      fail(ErrorCode::bad_input, "{}: nests deeper than the limit of {}", into_->file, kMaxDepth);
    }
    prefixes_.push_back(path_.size());
    return true;
  }
  bool leave() {
    path_.resize(prefixes_.back());
    prefixes_.pop_back();
    return true;
  }

  bool add(const std::string& text) {
    auto& values = into_->values;
    // Of a list inside a record, only the first item is kept.
    if (!values.empty() && values.back().first == path_) return true;
    if (values.size() < kMaxFields || path_.find('.') == std::string::npos) {
      if (values.size() >= 16 * kMaxFields) into_->reject("has over the limit of 4096 keys");
      values.emplace_back(path_, text);
    }
    return true;
  }

  Fields* into_ = nullptr;
  std::string path_;
  std::vector<std::size_t> prefixes_;
};

// Takes `wanted` off the start of `text`, after any white space.
bool take(std::string_view& text, std::string_view wanted) {
  text.remove_prefix(std::min(text.find_first_not_of(" \t\r\n"), text.size()));
  if (!text.starts_with(wanted)) return false;
  text.remove_prefix(wanted.size());
  return true;
}

// A quote and a brace in a name end the record early, and leave the name's rest behind it.
bool ends_in_a_name(std::string_view after) {
  return take(after, ",") ? take(after, "\"")
                          : !after.empty() && !after.starts_with(']') && !after.starts_with('{');
}

// Quotes cannot be trusted in a broken record. It ends at a brace that is followed by another
// record, or by the end of the list.
std::optional<std::size_t> end_of_broken_record(std::string_view text) {
  constexpr std::array kFirstKeys{"\"ph\"", "\"name\"", "\"cat\"", "\"pid\"", "\"tid\"",
                                  "\"ts\"", "\"dur\"",  "\"id\"",  "\"args\""};
  for (std::size_t at = text.find('}'); at != text.npos; at = text.find('}', at + 1)) {
    std::string_view rest = text.substr(at + 1);
    const bool ends =
        take(rest, "]")
            ? take(rest, "}") || (take(rest, ",") ? take(rest, "\"") : rest.empty())
            : take(rest, ",") && take(rest, "{") &&
                  std::ranges::any_of(kFirstKeys, [&](const char* key) { return take(rest, key); });
    if (ends) return at + 1;
  }
  return {};
}

// Walks the outer object and its lists, and leaves each value within them to the library.
class RecordReader {
 public:
  RecordReader(JsonWindow& text, std::string_view file,
               const std::function<void(const Fields&)>& on_record)
      : text_(text), rest_{{.file = file}}, on_record_(on_record) {}

  JsonRest read() {
    text_.peek() == '[' ? read_list(std::string(kEvents)) : read_object({});
    if (text_.peek() != 0) reject(0, "more follows its end");
    return std::move(rest_);
  }

 private:
  [[noreturn]] void reject(std::size_t ahead, std::string_view cause) {
    text_.skip(ahead);
    if (ahead == JsonWindow::kLookahead) {
      fail(ErrorCode::bad_input, "{}: line {}: a record or value is over the limit of 4 MiB",
           rest_.values.file, text_.line());
    }
    fail(ErrorCode::bad_input, "{}: is not valid JSON at byte {}, line {}: {}", rest_.values.file,
         text_.offset(), text_.line(), shorten(valid_utf8(cause), 200));
  }

  void expect(char wanted) {
    if (text_.take(wanted)) return;
    reject(0, text_.peek() == 0 ? "it is cut short" : fmt::format("expected '{}'", wanted));
  }

  void read_value(std::string_view path, Fields& into) {
    if (text_.peek() == 0) reject(0, "it is cut short");
    const auto size = values_.read(text_.ahead(), path, into);
    if (!size) reject(values_.error_at, values_.error);
    text_.skip(*size);
  }

  // The objects within the outer one are walked too, since a table of stack frames can be large.
  void read_object(const std::optional<std::string>& parent) {
    expect('{');
    if (text_.take('}')) return;
    do {
      if (text_.peek() != '"') expect('"');
      Fields key{.file = rest_.values.file};
      read_value("", key);
      std::string path = parent.value_or("");
      extend_path(path, key.values[0].second);
      expect(':');
      if (!parent && text_.peek() == '[') {
        read_list(path);
      } else if (!parent && text_.peek() == '{') {
        read_object(path);
      } else {
        read_value(path, rest_.values);
      }
    } while (text_.take(','));
    expect('}');
  }

  void read_list(const std::string& name) {
    expect('[');
    if (rest_.values.values.size() >= 16 * kMaxFields) {
      rest_.values.reject("has over the limit of 4096 keys");
    }
    rest_.values.values.emplace_back(name, "");
    if (text_.take(']')) return;
    Fields record{.file = rest_.values.file, .unit = name};
    do {
      record.values.clear();
      ++record.number;
      if (text_.peek() != '{') {
        read_value("", record);
        if (name == "record_timer_ts" && !record.text_or("").empty()) {
          record.reject("is not an id and a cycle");
        }
      } else if (read_record(name, record)) {
        on_record_(record);
      }
    } while (text_.take(','));
    expect(']');
  }

  // PyTorch does not escape the quotes in a name, so one of its records may be broken.
  bool read_record(std::string_view list, Fields& record) {
    const std::string_view text = text_.ahead();
    const auto size = values_.read(text, "", record);
    const bool is_suspect = list == kEvents && (size ? ends_in_a_name(text.substr(*size))
                                                     : values_.error_at != JsonWindow::kLookahead);
    const auto broken_size = is_suspect ? end_of_broken_record(text) : std::nullopt;
    if (!broken_size) {
      if (!size) reject(values_.error_at, values_.error);
      text_.skip(*size);
      return true;
    }
    const std::size_t to_error = std::min(size.value_or(values_.error_at) - 1, *broken_size);
    text_.skip(to_error);
    if (rest_.broken_records++ < kLinesListed) rest_.broken_lines.push_back(text_.line());
    text_.skip(*broken_size - to_error);
    return false;
  }

  JsonWindow& text_;
  JsonRest rest_;
  const std::function<void(const Fields&)>& on_record_;
  ValueReader values_;
};

}  // namespace

JsonRest read_json_records(JsonWindow& text, std::string_view file,
                           const std::function<void(const Fields&)>& on_record) {
  return RecordReader(text, file, on_record).read();
}

}  // namespace accelscope::trace
