#include "support/files.h"
#include "support/refusal.h"

#include <ersatz/base/table.h>

#include <cmath>
#include <cstring>
#include <random>

using namespace ersatz;
using namespace ersatz::tests;
using namespace std::string_literals;
using testing::ElementsAre;

namespace
{
  /// A table as the reader understood it.
  struct Reading
  {
    Vector      numbers;
    std::string plain;
  };

  Reading
  read(const std::string &contents, const std::vector<std::string> &names = {"k", "h"})
  {
    const ScratchFolder folder;
    TableReader         reader(folder.write("t.csv", contents), {names});
    Reading             reading;
    for (const std::string &name : reader.header())
      reading.plain += name + ' ';
    for (TableRows rows; reader.read(rows);)
      for (std::size_t row = 0; row < rows.size(); ++row)
        {
          for (std::size_t c = 0; c < names.size(); ++c)
            reading.numbers.push_back(rows.numbers()(row, c));
          reading.plain.append("| ").append(rows.cells(row));
        }
    return reading;
  }

  auto
  reading(const std::string &contents)
  {
    return [contents] { read(contents); };
  }

  std::string
  in_utf16(const std::u16string &text)
  {
    return "\xFF\xFE" + std::string(reinterpret_cast<const char *>(text.data()), 2 * text.size());
  }
} // namespace

TEST(Table, ReadsWhatSpreadsheetsSaveAsTheCleanFile)
{
  const std::string tables[] = {
    "k,h\n0.5,-2\n1200.25,3e-2\n",
    "k,h\n0.5,-2\n1200.25,3e-2",
    "\xEF\xBB\xBFk,h\r\n0.5,-2\r\n1200.25,3e-2\r\n",
    "k,h\r0.5,-2\r1200.25,3e-2\r",
    "K;H\n0,5;-2\n1.200,25;3e-2\n",
    "k;h\n0.5;-2\n1'200.25;3e-2\n",
    "k\th\n0,5\t\u22122\n1\u00A0200,25\t3e-2\n",
    "\"k\",\"h\"\n\"0,5\",\"-2\"\n\"1200,25\",\"3e-2\"\n",
    " k , h \n +0.5 , -2\n\"1,200.25\", 3D-2\n",
    "Trial of 5\" pipes, k varies\n\"unclosed\n,\n\nk,h\n\n0.5,-2\n,\n1200.25,3e-2\n\n \n",
    "sep=;\nk;h;;\n0,5;-2;;\n1200,25;3e-2\n",
    "# k,h\n0.5,-2,\n1200.25,3e-2,\n",
    in_utf16(u"k\th\r\n0.5\t\u22122\r\n1200.25\t3e-2\r\n")};
  for (const std::string &table : tables)
    {
      const Reading result = read(table);
      EXPECT_THAT(result.numbers, ElementsAre(0.5, -2, 1200.25, 0.03)) << table;
      EXPECT_EQ(result.plain, "k h | 0.5,-2| 1200.25,3e-2") << table;
    }
}

TEST(Table, MatchesColumnsByNameWithExactSpellingFirst)
{
  EXPECT_THAT(read("h,id,k\n1,a,2\n").numbers, ElementsAre(2, 1));
  EXPECT_THAT(read("K,h,k\n1,2,3\n").numbers, ElementsAre(3, 2));
  EXPECT_THAT(read("e,E\n1,2\n", {"E", "e"}).numbers, ElementsAre(2, 1));
  EXPECT_THAT([] { read("e\n1\n", {"E", "e"}); }, is_refused_with("\"E\" is missing"));
  EXPECT_EQ(read("\nid\na\nb\n", {}).plain, "id | a| b");
}

TEST(Table, TakesAMarkBeforeThreeDigitsOnlyAsTheTablesDecimalMark)
{
  EXPECT_THAT(read("k,h\n1.234,2\n").numbers, ElementsAre(1.234, 2));
  EXPECT_THAT(read("k;h\n1,234;2\n").numbers, ElementsAre(1.234, 2));
  EXPECT_THAT(read("k;h\n1.234;2.5\n").numbers, ElementsAre(1.234, 2.5));
  EXPECT_THAT(read("k\n1,234\n0,5\n", {"k"}).numbers, ElementsAre(1.234, 0.5));
  EXPECT_THAT(read("k\th\n1,234,567\t0,123\n").numbers, ElementsAre(1234567, 0.123));
  for (const char *table :
       {"k;h\n1.234;2,5\n", "k;h\n1.234;2\n", "k\th\n1,234\t2\n", "k,h\n\"1,234\",2.5\n"})
    EXPECT_THAT(reading(table), is_refused_with("ambiguous", "1.2340 or 1234")) << table;
}

TEST(Table, RefusesBadCellsWithRowAndColumn)
{
  for (const char *cell :
       {"nan", "inf", "1e999", "abc", "5 mm", "5%", "0x10", "1.2.3", "+-1", "1 2", "-", ""})
    EXPECT_THAT(reading("title\nk,h\n1,2\n\n3,"s + cell + "\n"),
                is_refused_with("t.csv, row 2 (line 5), column \"h\""))
      << cell;
  EXPECT_THAT(reading("k,h\n1\n"), is_refused_with("row 1", "before column \"h\""));
  EXPECT_THAT(reading("k,h\n0,5,2\n"), is_refused_with("row 1", "3 cells", "decimal commas"));
  EXPECT_THAT(reading("k,h,n\n1,2,\"a\nb\"\n1,2,\"c\n"),
              is_refused_with("row 2 (line 4)", "quote"));
}

TEST(Table, RefusesBadHeaders)
{
  EXPECT_THAT(reading("title\nk,hh\n1,2\n"),
              is_refused_with("line 2", "\"h\" is missing", "are: hh"));
  EXPECT_THAT(reading("k,h,k\n1,2,3\n"), is_refused_with("\"k\" is given twice", "1 and 3"));
  EXPECT_THAT(reading("1,2\n"), is_refused_with("\"k\" is missing"));
  EXPECT_THAT(reading("\n\n"), is_refused_with("empty"));
  EXPECT_THAT(reading("PK\3\4\0\0"s), is_refused_with("workbook"));
  EXPECT_THAT(reading(in_utf16(u"k,h\n1,2\n") + "x"), is_refused_with("UTF-16"));
}

TEST(Table, RefusesRowsBeyondTheLimit)
{
  const std::string endless(5 << 20, 'x');
  EXPECT_THAT(reading("k,h,n\n1,2," + endless), is_refused_with("row 1", "limit of 4 MiB"));
}

TEST(Table, CopiesOtherColumnsAsTextThatNoSpreadsheetRuns)
{
  EXPECT_EQ(read("k,h,n\n1,2,=1+1\n1,2,@A1\n1,2,-1+cmd\n1,2,\" +x\"\n1,2,-3e-2\n1,2,007\n").plain,
            "k h n | 1,2,'=1+1| 1,2,'@A1| 1,2,'-1+cmd| 1,2,' +x| 1,2,-3e-2| 1,2,007");
  EXPECT_EQ(read("k;h;n\n1;2;\"a;\"\"b\"\"\nc\"\n1;2;5\" d\xE9j\xE0\n1;2;-0,5\n").plain,
            "k h n | 1,2,\"a;\"\"b\"\"\nc\"| 1,2,\"5\"\" d\xE9j\xE0\"| 1,2,-0.5");
}

TEST(Table, GivesTheCellsOfTextColumns)
{
  const ScratchFolder folder;
  TableReader         reader(folder.write("d.csv", "Value,Output\n1, T_a \n2,\"T,b\"\n"),
                             {{"value"}, {"output"}});
  TableRows           rows;
  ASSERT_TRUE(reader.read(rows));
  EXPECT_EQ(rows.text(0, 0), "T_a");
  EXPECT_EQ(rows.text(1, 0), "T,b");
}

TEST(Table, NumbersReadBackExactly)
{
  std::mt19937_64 engine(1);
  std::string     table = "k\n";
  Vector          numbers;
  while (numbers.size() < 20000)
    {
      const std::uint64_t bits   = engine();
      double              number = 0;
      std::memcpy(&number, &bits, sizeof(number));
      if (!std::isfinite(number))
        continue;
      append_number(table, numbers.emplace_back(number));
      table += '\n';
    }
  EXPECT_EQ(read(table, {"k"}).numbers, numbers);
}

TEST(Table, ThreadsChangeNeitherTheOrderNorTheFirstFault)
{
  std::u16string table = u"k,note\n";
  std::string    expected;
  for (int i = 0; i < 30000; ++i)
    {
      const std::string cell = i == 20 * 1024 || i > 21000 ? "bad" : std::to_string(i);
      table += std::u16string(cell.begin(), cell.end()) + u",\"\U0001F525\n\"\n";
      if (i < 20 * 1024)
        expected += cell + ",\"\U0001F525\n\"";
    }
  const ScratchFolder folder;
  for (const unsigned int n_threads : {1, 5})
    {
      TableReader reader(folder.write("t.csv", in_utf16(table)), {{"k"}});
      std::string written;
      const auto  copy = [](const TableRows &rows, std::string &text) {
        for (std::size_t row = 0; row < rows.size(); ++row)
          text += rows.cells(row);
      };
      EXPECT_THAT([&] { reader.transform(n_threads, copy, [&](auto text) { written += text; }); },
                  is_refused_with("row 20481 (line 40962)"));
      EXPECT_TRUE(written == expected);
    }
}

TEST(Table, ArbitraryTextIsReadOrRefused)
{
  std::mt19937           engine(3);
  const std::string_view letters = "kh12,,;\t\"\r\n\n.-e ";
  int                    n_read  = 0;
  for (int trial = 0; trial < 2000; ++trial)
    {
      std::string table = trial % 2 ? "k,n\n1," : "";
      for (unsigned int i = engine() % 16; i > 0; --i)
        table += letters[engine() % letters.size()];
      try
        {
          for (const double number : read(table, {"k"}).numbers)
            EXPECT_TRUE(std::isfinite(number)) << table;
          ++n_read;
        }
      catch (const ExcInvalidInput &error)
        {
          EXPECT_THAT(error.what(), testing::HasSubstr("t.csv"));
        }
    }
  EXPECT_GT(n_read, 100);
}
