// The text of a tuning table.
#include "tuning/table.hpp"

#include <algorithm>
#include <bit>
#include <charconv>
#include <cmath>
#include <map>

#include "tuning/csv.hpp"

namespace manymat::tuning {
namespace {

constexpr int format = 1;
constexpr int largest_extent = 1 << 30;
constexpr int largest_block = 1024;

using Names = std::span<const std::string_view>;
constexpr std::string_view columns[] = {"format", "program", "dtype", "m",    "n",
                                        "k",      "regime",  "route", "p",    "q",
                                        "teams",  "method",  "panel", "span", "ns"};
constexpr std::string_view dtypes[] = {"float32",    "float64", "complex64",
                                       "complex128", "float16", "bfloat16"};
// In the order of their enumerations.
constexpr std::string_view regimes[] = {"full", "few", "mixed", "one", "several"};
constexpr std::string_view routes[] = {"registers", "memory", "vendor"};
constexpr std::string_view methods[] = {"usual", "board", "jacobi", "blocked"};

std::string join(Names names, const char* separator) {
  std::string text;
  for (const std::string_view name : names) text.append(text.empty() ? "" : separator).append(name);
  return text;
}

// Messages reach terminals and Python, so they are short and ASCII whatever the file holds.
std::string printable(std::string_view cell) {
  constexpr std::size_t longest = 40;
  std::string text = "\"";
  for (const unsigned char c : cell.substr(0, longest)) {
    if (c >= ' ' && c <= '~') {
      text += char(c);
    } else {
      text += {'\\', 'x', "0123456789abcdef"[c >> 4], "0123456789abcdef"[c & 15]};
    }
  }
  return text + (cell.size() > longest ? "...\"" : "\"");
}

template <class Number>
bool parse_number(std::string_view text, Number& value) {
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  return error == std::errc() && end == text.data() + text.size();
}

// One record's cells, by column name.
class Cells {
 public:
  Cells(const Csv& csv, const Record& record) : csv_(csv), record_(record) {}

  [[noreturn]] void reject(std::string_view column, const std::string& need) const {
    throw_at(record_.line, std::string(column) + " is " + printable(text(column)) + ", but must be " + need);
  }

  const std::string& text(std::string_view column) const {
    const std::vector<std::string>& header = csv_.header.cells;
    const std::size_t index = std::find(header.begin(), header.end(), column) - header.begin();
    if (index >= record_.cells.size())
      throw_at(record_.line, "it ends before the " + std::string(column) + " column");
    return record_.cells[index];
  }

  int integer(std::string_view column, int least, int most) const {
    std::string_view digits = text(column);
    // Spreadsheets add decimals, but 1.000 could be a thousand.
    for (const std::string_view zeros : {".0", ".00", ",0", ",00"}) {
      if (digits.ends_with(zeros)) digits.remove_suffix(zeros.size());
    }
    int value = 0;
    if (!parse_number(digits, value) || value < least || value > most) {
      reject(column, "a whole number from " + std::to_string(least) + " to " + std::to_string(most) +
                         ", in plain digits");
    }
    return value;
  }

  int integer_or_zero(std::string_view column, int most) const {
    const std::vector<std::string>& header = csv_.header.cells;
    const bool is_given = std::ranges::find(header, column) != header.end() && !text(column).empty();
    return is_given ? integer(column, 0, most) : 0;
  }

  int power_of_two(std::string_view column, int most) const {
    const int value = integer(column, 1, most);
    if (!std::has_single_bit(unsigned(value))) reject(column, "a power of two");
    return value;
  }

  int one_of(std::string_view column, Names names) const {
    const auto found = std::find(names.begin(), names.end(), text(column));
    if (found == names.end()) reject(column, "one of " + join(names, ", "));
    return int(found - names.begin());
  }

  const std::string& identifier(std::string_view column) const {
    const std::string& name = text(column);
    if (name.empty() || name.size() > 64 || name[0] < 'a' || name[0] > 'z' ||
        name.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_.-") != name.npos) {
      reject(column, "a name of up to 64 letters, digits and underscores that begins with a letter");
    }
    return name;
  }

  // Empty in a row that someone wrote without measuring.
  double time(std::string_view column) const {
    std::string digits = text(column);
    // Semicolons are how spreadsheets save where the decimal mark is a comma.
    if (csv_.separator == ';') std::replace(digits.begin(), digits.end(), ',', '.');
    double value = 0;
    if (!digits.empty() && (!parse_number(digits, value) || !std::isfinite(value) || value < 0)) {
      reject(column, "a time of zero or more such as 1234.5, with no unit or thousands separator");
    }
    return value;
  }

 private:
  const Csv& csv_;
  const Record& record_;
};

// Comes before any other check, since a newer format may have other columns.
void check_format(const Csv& csv) {
  for (const Record& record : csv.records) {
    const int found = Cells(csv, record).integer("format", 1, largest_extent);
    if (found > format) {
      throw_at(record.line,
               "format " + std::to_string(found) + " is from a newer manymat, and this one reads format " +
                   std::to_string(format) + ": upgrade manymat, or delete the table and tune again");
    }
  }
}

void check_header(const Record& header) {
  for (const std::string_view column : columns) {
    const auto count = std::count(header.cells.begin(), header.cells.end(), column);
    const bool is_optional = column == "panel" || column == "span";
    if (count > 1 || (count == 0 && !is_optional)) {
      throw_at(header.line, "the header has " + std::string(count ? "more than one" : "no") + " \"" +
                                std::string(column) + "\" column; it needs " + join(columns, ","));
    }
  }
}

// A cell too many means that a separator has split a value, as a decimal comma does.
void check_width(const Record& header, const Record& record) {
  for (std::size_t i = header.cells.size(); i < record.cells.size(); ++i) {
    if (!record.cells[i].empty())
      throw_at(record.line, printable(record.cells[i]) + " lies past the last column");
  }
}

Row parse_row(const Cells& cells) {
  Row row;
  row.program = cells.identifier("program");
  row.dtype = dtypes[cells.one_of("dtype", dtypes)];
  row.m = cells.integer("m", 0, largest_extent);
  row.n = cells.integer("n", 0, largest_extent);
  row.k = cells.integer("k", 0, largest_extent);
  row.regime = Regime(cells.one_of("regime", regimes));
  Choice& choice = row.choice;
  choice.route = Route(cells.one_of("route", routes));
  choice.p = cells.power_of_two("p", 32);
  choice.q = cells.power_of_two("q", largest_block / choice.p);
  choice.teams = cells.integer("teams", 1, largest_block / (choice.p * choice.q));
  choice.method = Method(cells.one_of("method", methods));
  choice.panel = cells.integer_or_zero("panel", 32);
  choice.span = cells.integer_or_zero("span", 1024);
  row.ns = cells.time("ns");
  return row;
}

// Six digits, written alike in every locale.
std::string format_time(double ns) {
  char digits[32];
  return {digits, std::to_chars(digits, digits + sizeof digits, ns, std::chars_format::general, 6).ptr};
}

}  // namespace

std::vector<Row> parse_table(std::string_view text) {
  const Csv csv = read_csv(text, "format");
  check_format(csv);
  check_header(csv.header);

  struct Seen {
    int line;
    Choice choice;
  };
  std::map<RowKey, Seen> seen;
  std::vector<Row> rows;
  for (const Record& record : csv.records) {
    check_width(csv.header, record);
    Row row = parse_row(Cells(csv, record));
    const auto [earlier, is_new] = seen.try_emplace(key_of(row), Seen{record.line, row.choice});
    if (earlier->second.choice != row.choice) {
      throw_at(record.line,
               "line " + std::to_string(earlier->second.line) +
                   " makes another choice for the same program, type, size and regime; delete one");
    }
    if (is_new) rows.push_back(std::move(row));
  }
  return rows;
}

std::string format_table(std::span<const Row> rows) {
  std::string text = join(columns, ",") + "\n";
  for (const Row& row : rows) {
    const Choice& choice = row.choice;
    const auto word = [&](std::string_view cell) { text.append(cell).append(","); };
    const auto number = [&](int value) { word(std::to_string(value)); };
    number(format);
    word(row.program);
    word(row.dtype);
    for (const int extent : {row.m, row.n, row.k}) number(extent);
    word(regimes[int(row.regime)]);
    word(routes[int(choice.route)]);
    for (const int count : {choice.p, choice.q, choice.teams}) number(count);
    word(methods[int(choice.method)]);
    for (const int count : {choice.panel, choice.span}) number(count);
    text += format_time(row.ns) + "\n";
  }
  return text;
}

}  // namespace manymat::tuning
