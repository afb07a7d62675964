#include "ptx/module.hpp"

#include <algorithm>
#include <array>
#include <cctype>

#include "core/fail.hpp"
#include "core/parse.hpp"
#include "core/text.hpp"

namespace accelscope::ptx {
namespace {
using Kind = Statement::Kind;

// These end with their line, and not with a semicolon.
constexpr std::array<std::string_view, 5> kLineDirectives{".version", ".target", ".address_size",
                                                          ".file", ".loc"};

bool is_in_name(char letter) {
  return std::isalnum(static_cast<unsigned char>(letter)) != 0 || letter == '_' || letter == '$' ||
         letter == '%' || letter == '.';
}

class Parser {
 public:
  explicit Parser(std::string_view text) : text_(text) {}

  void parse(Module& module) {
    while (skip_space()) {
      if (text_[at_] != '.') refuse("a directive was expected");
      const std::size_t start = at_;
      Statement directive = begin(Kind::directive);
      directive.name = take_name();
      if (ends_with_line(directive)) {
        module.directives.push_back(directive);
      } else if (directive.name == ".section") {
        skip_to("{");
        skip_to("}");
        ++at_;
      } else if (Function function; parse_header(start, function)) {
        parse_body(function);
        function.text = since(start);
        module.functions.push_back(std::move(function));
      } else {
        finish(directive, start + directive.name.size());
        module.directives.push_back(directive);
      }
    }
  }

 private:
  [[noreturn]] void refuse(std::string_view why) {
    fail(ErrorCode::bad_input, "line {} of the PTX: {}", line(), why);
  }

  std::uint32_t line() {
    if (counted_ < at_) line_ += std::count(&text_[counted_], text_.data() + at_, '\n');
    counted_ = std::max(counted_, at_);
    return line_;
  }

  [[nodiscard]] std::string_view since(std::size_t start) const {
    return text_.substr(start, at_ - start);
  }

  bool skip_comment() {
    const std::string_view start = text_.substr(at_, 2);
    if (start == "//") {
      at_ = std::min(text_.find('\n', at_), text_.size());
    } else if (start == "/*") {
      const std::size_t end = text_.find("*/", at_ + 2);
      if (end == std::string_view::npos) refuse("a comment does not end");
      at_ = end + 2;
    } else {
      return false;
    }
    return true;
  }

  // Returns whether anything is left.
  bool skip_space() {
    while (at_ < text_.size()) {
      if (std::isspace(static_cast<unsigned char>(text_[at_])) != 0 || text_[at_] == '\0') {
        ++at_;
      } else if (text_[at_] != '/' || !skip_comment()) {
        return true;
      }
    }
    return false;
  }

  void skip_string() {
    for (++at_; at_ < text_.size() && text_[at_] != '"'; ++at_) at_ += text_[at_] == '\\' ? 1 : 0;
    at_ = std::min(at_ + 1, text_.size());
  }

  // Stops at one of these, outside comments and strings.
  char skip_to(std::string_view stops) {
    while (at_ < text_.size() && stops.find(text_[at_]) == std::string_view::npos) {
      if (text_[at_] == '"') {
        skip_string();
      } else if (text_[at_] != '/' || !skip_comment()) {
        ++at_;
      }
    }
    if (at_ == text_.size()) refuse(fmt::format("the text ends where one of '{}' is due", stops));
    return text_[at_];
  }

  // A suffix may have "::" in it.
  std::string_view take_name() {
    const std::size_t start = at_;
    while (at_ < text_.size() && (is_in_name(text_[at_]) || text_.substr(at_, 2) == "::"))
      at_ += text_[at_] == ':' ? 2 : 1;
    return since(start);
  }

  Statement begin(Kind kind) {
    return {.kind = kind, .text = text_.substr(at_, 1), .depth = depth_, .line = line()};
  }

  [[nodiscard]] std::size_t start_of(const Statement& statement) const {
    return statement.text.data() - text_.data();
  }

  bool ends_with_line(Statement& directive) {
    if (std::ranges::find(kLineDirectives, directive.name) == kLineDirectives.end()) return false;
    const std::size_t start = at_;
    while (at_ < text_.size() && text_[at_] != '\n' && text_.substr(at_, 2) != "//")
      text_[at_] == '"' ? skip_string() : void(++at_);
    directive.rest = trim(since(start));
    directive.text = since(start_of(directive));
    return true;
  }

  void finish(Statement& statement, std::size_t operands) {
    skip_to(";");
    statement.rest = trim(since(operands));
    ++at_;
    statement.text = since(start_of(statement));
  }

  // Goes past the closing bracket, and returns how many items there were.
  std::uint32_t skip_list() {
    std::uint32_t count = skip_space() && text_[at_] == ')' ? 0 : 1;
    for (int open = 1; open != 0; ++at_) {
      const char stop = skip_to("(),");
      count += stop == ',' && open == 1 ? 1 : 0;
      open += stop == '(' ? 1 : stop == ')' ? -1 : 0;
    }
    return count;
  }

  // False if it is a variable or a declaration.
  bool parse_header(std::size_t start, Function& function) {
    at_ = start;
    std::string_view word;
    while (skip_space() && !(word = take_name()).empty() && word != ".entry" && word != ".func") {
    }
    if (word != ".entry" && word != ".func") return false;
    function.is_kernel = word == ".entry";
    while (skip_space()) {
      if (text_[at_] == '(') {  // The result, the parameters or an attribute.
        const std::size_t inside = ++at_;
        const std::uint32_t count = skip_list();
        if (function.name.empty()) continue;
        function.parameter_count = count;
        function.parameters = text_.substr(inside, at_ - 1 - inside);
        break;
      }
      if (!function.name.empty()) break;
      word = take_name();
      if (word.empty()) break;
      if (word[0] != '.') function.name = word;
    }
    const std::size_t directives = at_;
    // A pragma before the body has a semicolon of its own.
    for (std::size_t part = at_; skip_to("{;") == ';'; part = ++at_) {
      if (since(part).find(".pragma") == std::string_view::npos) return false;
    }
    if (function.name.empty()) refuse("a function has no name");
    function.header = since(start);
    function.required_block = Parser(since(directives)).find_required_block();
    ++at_;
    return true;
  }

  std::optional<BlockShape> find_required_block() {
    for (std::string_view word; word != ".reqntid";) {
      if (!skip_space()) return std::nullopt;
      word = take_name();
      if (!word.empty()) continue;
      if (text_[at_] == '"') {
        skip_string();
      } else {
        ++at_;
      }
    }
    BlockShape shape{1, 1, 1};
    for (std::uint64_t& size : shape) {
      skip_space();
      const std::string_view digits = take_name();
      size = digits.starts_with('0') ? 0 : parse_unsigned(digits).value_or(0);
      if (size == 0) return std::nullopt;
      if (!skip_space() || text_[at_++] != ',') break;
    }
    return shape;
  }

  void parse_body(Function& function) {
    while (skip_space()) {
      if (text_[at_] == '{') {
        function.body.push_back(begin(Kind::block_start));
        if (++depth_ > kMaxDepth) refuse(fmt::format("blocks nest deeper than {}", kMaxDepth));
        ++at_;
      } else if (text_[at_] != '}') {
        function.body.push_back(parse_statement());
      } else if (depth_ == 0) {
        ++at_;
        return;
      } else {
        --depth_;
        function.body.push_back(begin(Kind::block_end));
        ++at_;
      }
    }
    refuse("the text ends inside a function");
  }

  Statement parse_statement() {
    Statement statement = begin(text_[at_] == '.' ? Kind::directive : Kind::instruction);
    if (text_[at_] == '@') {
      const std::size_t guard = ++at_;
      if (skip_space() && text_[at_] == '!') ++at_;
      skip_space();
      if (take_name().empty()) refuse("a guard has no predicate");
      statement.guard = trim(since(guard));
      skip_space();
    }
    statement.name = take_name();
    if (statement.name.empty() && text_.substr(at_, 1) != ";")
      refuse("an instruction was expected");
    if (ends_with_line(statement)) return statement;
    const std::size_t operands = at_;
    if (skip_space() && text_[at_] == ':') {
      ++at_;
      statement.kind = Kind::label;
      statement.text = since(start_of(statement));
    } else {
      finish(statement, operands);
    }
    return statement;
  }

  std::string_view text_;
  std::size_t at_ = 0;
  std::size_t counted_ = 0;
  std::uint32_t line_ = 1;
  std::uint32_t depth_ = 0;
};

}  // namespace

bool Statement::is(std::string_view opcode) const {
  return kind == Kind::instruction && name.starts_with(opcode) &&
         (name.size() == opcode.size() || name[opcode.size()] == '.');
}

bool Statement::is_any(std::initializer_list<std::string_view> opcodes) const {
  return std::ranges::any_of(opcodes, [this](std::string_view opcode) { return is(opcode); });
}

std::vector<std::string_view> names_in(std::string_view text) {
  std::vector<std::string_view> names;
  for (std::size_t at = 0; at < text.size();) {
    const std::size_t start = at++;
    if (text.substr(start, 2) == "//") at = std::min(text.find('\n', at), text.size());
    if (!is_in_name(text[start])) continue;
    while (at < text.size() && is_in_name(text[at]) && text[at] != '.') ++at;
    if (text[start] != '.' && std::isdigit(static_cast<unsigned char>(text[start])) == 0)
      names.push_back(text.substr(start, at - start));
  }
  return names;
}

std::vector<std::string_view> Statement::operands() const {
  std::vector<std::string_view> all;
  int open = 0;
  std::size_t start = 0;
  for (std::size_t at = 0; at < rest.size(); ++at) {
    if (rest[at] == '{' || rest[at] == '[' || rest[at] == '(') ++open;
    if (rest[at] == '}' || rest[at] == ']' || rest[at] == ')') --open;
    if (rest[at] != ',' || open != 0) continue;
    all.push_back(trim(rest.substr(start, at - start)));
    start = at + 1;
  }
  if (!rest.empty()) all.push_back(trim(rest.substr(start)));
  return all;
}

Module::Module(std::string_view source) : text(source) {
  if (source.size() > kMaxPtxBytes)
    fail(ErrorCode::bad_input, "the PTX is larger than {} MiB", kMaxPtxBytes >> 20);
  Parser(source).parse(*this);
}

}  // namespace accelscope::ptx
