#include "tuning/table.hpp"

#include <random>

#include "sandbox.hpp"

namespace manymat::test {
namespace {

using namespace tuning;
using Table = Sandbox;

const std::string header = "format,program,dtype,m,n,k,regime,route,p,q,teams,method,panel,span,ns\n";
const std::string first = "1,cholesky,float32,16,16,0,full,registers,4,2,16,usual,0,0,0.72\n";
const std::string second =
    "1,not_written_yet,complex128,1024,1024,1,mixed,memory,32,8,1,blocked,8,64,1234.5\n";
const std::string sample = header + first + second;

std::string replaced(std::string text, const std::string& from, const std::string& to) {
  for (std::size_t at = text.find(from); at != text.npos; at = text.find(from, at + to.size())) {
    text.replace(at, from.size(), to);
  }
  return text;
}

Row row(int n, int teams = 1) { return {"inv", "float64", n, n, 0, Regime::full, {.teams = teams}, 1.5}; }

TEST_F(Table, ReadsEveryColumn) {
  const std::vector<Row> rows = parse_table(sample);
  ASSERT_EQ(rows.size(), 2u);
  EXPECT_EQ(key_of(rows[1]), RowKey("not_written_yet", "complex128", Regime::mixed, 1024, 1024, 1));
  EXPECT_EQ(rows[0].choice, (Choice{Route::registers, 4, 2, 16, Method::usual}));
  EXPECT_EQ(rows[0].ns, 0.72);
  EXPECT_EQ(format_table(rows), sample);
}

TEST_F(Table, ThePanelColumnsAreOptional) {
  const std::string shorter = replaced(header, ",panel,span", "") + replaced(first, "usual,0,0", "usual");
  EXPECT_EQ(format_table(parse_table(shorter)), header + first);
}

TEST_F(Table, ReadsWhatSpreadsheetsAndEditorsSave) {
  for (const std::string& text : {
           "\xEF\xBB\xBF" + replaced(sample, "\n", "\r\n"),
           replaced(sample, "\n", "\r"),
           replaced(sample, ",", "\t"),
           replaced(sample, ",", " , "),
           "sep=;\n" + replaced(replaced(sample, ",", ";"), ".", ","),
           "My \"table,,,\n\n" + header + ",,,\n# format, noted\n" + first + header + first + second + "\n\n",
           replaced(replaced(sample, "cholesky", "\"Cholesky\""), "format", "FORMAT"),
           replaced(sample, ",16,", ",16.0,"),
           "note," + header + "\"a, \"\"b\"\"\nc\"," + first + "," + second,
           sample.substr(0, sample.size() - 1),
       }) {
    EXPECT_EQ(format_table(parse_table(text)), sample) << text;
  }
}

TEST_F(Table, ErrorsNameTheCause) {
  const std::pair<std::string, const char*> cases[] = {
      {"", "no header"},
      {first + header + second, "line 1: this row comes before any header"},
      {std::string("f\0o\0", 4), "UTF-16"},
      {"format,other\n2,x\n", "line 2: format 2 is from a newer manymat"},
      {header + "#VALUE!" + first.substr(1), "line 2: format is \"#value!\""},
      {replaced(sample, "teams", "team"), "no \"teams\" column"},
      {replaced(sample, ",ns", ",ns,p"), "more than one \"p\" column"},
      {replaced(sample, "float32", "int8"), "line 2: dtype is \"int8\", but must be one of float32, float64"},
      {replaced(sample, "cholesky", "f();\xFF"), "program is \"f();\\xff\""},
      {replaced(sample, "1024,1024", "1024,1.000"), "line 3: n is \"1.000\""},
      {replaced(sample, "16,0", "16,-1"), "k is \"-1\""},
      {replaced(sample, "4,2,16", "3,2,16"), "p is \"3\", but must be a power of two"},
      {replaced(sample, "32,8", "32,64"), "q is \"64\", but must be a whole number from 1 to 32"},
      {replaced(sample, "4,2,16", "4,2,129"), "teams is \"129\""},
      {replaced(sample, "0.72", "0,72"), "\"72\" lies past the last column"},
      {replaced(sample, "0.72", "nan"), "ns is \"nan\""},
      {replaced(sample, "full", "\"full"), "line 2: a quotation mark is never closed"},
      {header + "1,cholesky,float32,16", "line 2: it ends before the n column"},
      {sample + replaced(first, "4,2", "2,4"), "line 4: line 2 makes another choice"},
  };
  for (const auto& [text, cause] : cases) {
    const std::string& table = text;
    EXPECT_ERROR(parse_table(table), cause);
  }
}

TEST_F(Table, DamagedTextIsRefusedOrReadConsistently) {
  std::mt19937 random(1);
  const std::string_view alphabet = "\",;\t\r\n #-.0129e\xFF";
  for (int trial = 0; trial < 3000; ++trial) {
    std::string text = sample;
    for (int edits = 1 + random() % 3; edits > 0; --edits) {
      const std::size_t at = random() % text.size(), removed = random() % 3, added = random() % 2;
      text.replace(at, removed, added, alphabet[random() % alphabet.size()]);
    }
    std::string written;
    try {
      written = format_table(parse_table(text));
    } catch (const std::runtime_error&) {
      continue;
    }
    EXPECT_EQ(format_table(parse_table(written)), written) << text;
  }
}

TEST_F(Table, MergingReplacesKeepsAndSorts) {
  const std::filesystem::path path = user_table_path(90);
  EXPECT_EQ(path, root / "tuning/sm_90.csv");
  merge_into_table(path, std::vector{row(16), row(3)});
  merge_into_table(path, std::vector{row(16, 4), row(8)});
  EXPECT_EQ(read_text(path), format_table(std::vector{row(3), row(8), row(16, 4)}));
}

TEST_F(Table, MergingNeverDamages) {
  const std::filesystem::path path = root / "table.csv";
  write_text(path, sample);
  EXPECT_ERROR(merge_into_table(path, std::vector{row(3, 0)}), "teams is \"0\"");
  EXPECT_EQ(read_text(path), sample);
  write_text(path, sample + "oops\n");
  EXPECT_ERROR(merge_into_table(path, std::vector{row(3)}), path.string() + ": line 4");
  EXPECT_EQ(read_text(path), sample + "oops\n");
}

TEST_F(Table, ConcurrentWritersLoseNoRow) {
  EXPECT_TRUE(in_processes(16, [](int writer) {
    for (int i = 0; i < 3; ++i) merge_into_table(user_table_path(90), std::vector{row(3 * writer + i)});
    return true;
  }));
  EXPECT_EQ(parse_table(read_text(user_table_path(90))).size(), 48u);
}

TEST_F(Table, ADamagedUserTableWarnsOnce) {
  in_fresh_process([&] {
    merge_into_table(user_table_path(80), std::vector{row(3)});
    write_text(user_table_path(90), sample + "oops\n");
    EXPECT_EQ(tables(80).user.size(), 1u);
    EXPECT_TRUE(tables(75).user.empty());
    for (int i = 0; i < 2; ++i) EXPECT_TRUE(tables(90).user.empty());
    ASSERT_EQ(warnings.size(), 1u);
    EXPECT_CONTAINS(warnings[0], user_table_path(90).string());
  });
}

TEST_F(Table, AMisspeltProgramIsNamedAndTheOtherRowsServe) {
  in_fresh_process([&] {
    std::vector rows{row(3), row(4)};
    rows[1].program = "choleski";
    merge_into_table(user_table_path(90), rows);
    EXPECT_EQ(tables(90).user.size(), 2u);
    ASSERT_EQ(warnings.size(), 1u);
    EXPECT_CONTAINS(warnings[0], "no program choleski");
    EXPECT_CONTAINS(warnings[0], " cholesky,");
  });
}

TEST_F(Table, ShippedTablesAreSound) {
  for (const cuda::EmbeddedFile& file : shipped_tables())
    EXPECT_NO_THROW(parse_table(file.text)) << file.name;
}

}  // namespace
}  // namespace manymat::test
