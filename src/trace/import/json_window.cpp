#include "trace/import/json_window.hpp"

#include <algorithm>

#include "core/text.hpp"

namespace accelscope::trace {
namespace {

// How much of `bytes` ends with a whole character, whatever follows.
std::size_t whole_characters(std::string_view bytes) {
  for (std::size_t back = 1; back <= std::min<std::size_t>(3, bytes.size()); ++back) {
    if (static_cast<unsigned char>(bytes[bytes.size() - back]) >= 0xC0) return bytes.size() - back;
  }
  return bytes.size();
}

bool is_ascii(std::string_view bytes) {
  unsigned char all = 0;
  for (const unsigned char byte : bytes) all |= byte;
  return all < 0x80;
}

}  // namespace

JsonWindow::JsonWindow(std::string start, InputStream* rest)
    : rest_(rest), unchecked_(std::move(start)) {
  refill();
  if (text_.starts_with("\xEF\xBB\xBF")) skip(3);
}

void JsonWindow::refill() {
  static_cast<void>(line());
  text_.erase(0, at_);
  forgotten_ += at_;
  at_ = counted_ = 0;
  do {
    if (rest_ != nullptr && !rest_->append_to(unchecked_)) rest_ = nullptr;
    const std::string_view piece(
        unchecked_.data(), rest_ != nullptr ? whole_characters(unchecked_) : unchecked_.size());
    is_ascii(piece) ? text_.append(piece) : text_.append(valid_utf8(piece));
    unchecked_.erase(0, piece.size());
  } while (rest_ != nullptr && text_.size() < 3 * kLookahead);
}

std::string_view JsonWindow::ahead() {
  if (rest_ != nullptr && text_.size() - at_ < kLookahead) refill();
  return std::string_view(text_).substr(at_, kLookahead);
}

char JsonWindow::peek() {
  for (std::string_view text = ahead(); !text.empty(); text = ahead()) {
    const auto* found = std::find_if(text.begin(), text.end(), [](char c) {
      return c != ' ' && c != '\n' && c != '\t' && c != '\r' && c != '\0';
    });
    skip(found - text.begin());
    if (found != text.end()) return *found;
  }
  return 0;
}

bool JsonWindow::take(char wanted) {
  if (peek() != wanted) return false;
  skip(1);
  return true;
}

std::uint64_t JsonWindow::line() {
  line_ += std::count(text_.data() + counted_, text_.data() + at_, '\n');
  counted_ = at_;
  return line_;
}

}  // namespace accelscope::trace
