#include "base/archive_layout.h"
#include "support/files.h"
#include "support/refusal.h"

#include <ersatz/base/archive.h>
#include <ersatz/base/text.h>

#include <sys/resource.h>

#include <csignal>
#include <cstring>

using namespace ersatz;
using namespace ersatz::tests;
using testing::ElementsAre;
namespace fs = std::filesystem;

namespace
{
  class Archive : public testing::Test
  {
  protected:
    Archive()
    {
      writer.put_text("text", std::string("a\0\xFF", 3));
      writer.put("floats", std::vector<float>{0.5F, 1.5F, 2.5F});
      writer.section("outer").section("inner").put("matrix", Matrix(2, 3, 7.0));
      writer.put_number("number", -2.5);
      writer.save(path);
    }

    /// Reads a file with the entry @p entry over 16 bytes of data, and a checksum that matches.
    void
    read_forged(const std::string &entry, const std::string &version = "1") const
    {
      std::string header = R"({"__metadata__":{"format":"ersatz","kind":"model","version":")" +
                           version + R"("},"a":)" + entry + "}";
      header.resize((header.size() + 7) / 8 * 8, ' ');
      const auto word = [](std::uint64_t value) {
        return std::string(reinterpret_cast<const char *>(&value), 8);
      };
      const std::string bytes = word(header.size()) + header + std::string(16, '\0');
      read(bytes + word(XXH3_64bits(bytes.data(), bytes.size())));
    }

    void
    read(const std::string &bytes) const
    {
      const ArchiveReader reader(folder.write("other.ersatz", bytes), "model");
    }

    [[nodiscard]] std::ptrdiff_t
    n_files() const
    {
      return std::distance(fs::directory_iterator(folder.path), {});
    }

    ScratchFolder folder;
    fs::path      path = folder.path / "a.ersatz";
    ArchiveWriter writer{"model"};
  };

  using AtomicFiles = Archive;

  std::string
  entry(const std::string &shape, const std::string &offsets, const std::string &type = "F64")
  {
    return R"({"dtype":")" + type + R"(","shape":)" + shape + R"(,"data_offsets":)" + offsets + "}";
  }
} // namespace

TEST_F(Archive, GivesBackWhatWasPut)
{
  writer.put_texts("names", {"k[0]", "", "h"});
  writer.put("empty", Matrix(4, 0));
  writer.put_rows("rows", 3, 100000,
                  [](std::size_t i, double *row) { std::fill_n(row, 100000, i); });
  writer.save(path);

  const ArchiveReader reader(path, "model");
  EXPECT_EQ(reader.text("text"), std::string("a\0\xFF", 3));
  EXPECT_THAT(reader.vector<float>("floats"), ElementsAre(0.5, 1.5, 2.5));
  EXPECT_THAT(reader.texts("names"), ElementsAre("k[0]", "", "h"));
  EXPECT_EQ(reader.number("number"), -2.5);
  EXPECT_EQ(reader.matrix("empty").n_rows(), 4);
  EXPECT_EQ(reader.view("rows")(2, 99999), 2);
  EXPECT_EQ(reader.section("outer").matrix("inner/matrix")(1, 2), 7);
  EXPECT_TRUE(reader.has("outer"));
  EXPECT_FALSE(reader.has("out"));
}

TEST_F(Archive, RefusesEntriesOfAnotherForm)
{
  const ArchiveReader reader(path, "model");
  EXPECT_THAT([&] { (void)reader.number("absent"); }, is_refused_with("a.ersatz", "absent"));
  EXPECT_THAT([&] { (void)reader.vector("floats"); }, is_refused_with("floats", "F64"));
  EXPECT_THAT([&] { (void)reader.count("number"); }, is_refused_with("not a count"));
  EXPECT_THAT([&] { (void)reader.number("outer/inner/matrix"); }, is_refused_with("one number"));
}

TEST_F(Archive, RefusesEveryCutAndEveryDamagedByte)
{
  const std::string whole = read_file(path);
  for (std::size_t i = 0; i < whole.size(); ++i)
    {
      EXPECT_THROW(read(whole.substr(0, i)), ExcInvalidInput) << i;
      std::string flipped = whole;
      flipped[i] ^= static_cast<char>(1 << (i % 8));
      EXPECT_THROW(read(flipped), ExcInvalidInput) << i;
    }
  EXPECT_THROW(read(whole + '\0'), ExcInvalidInput);
}

TEST_F(Archive, RefusesOtherKindsAndNewerVersions)
{
  EXPECT_THAT([&] { ArchiveReader(path, "basis"); }, is_refused_with("is a model file"));
  EXPECT_THAT([&] { ArchiveReader(folder.path, "model"); }, is_refused_with("directory"));
  EXPECT_THAT([&] { read("set Physics = diffusion\n"); }, is_refused_with("not an ersatz model"));
  EXPECT_THAT([&] { read_forged(entry("[2]", "[0,16]"), "3"); }, is_refused_with("newer"));
}

TEST_F(Archive, RefusesImpossibleHeadersDespiteTheirChecksum)
{
  EXPECT_NO_THROW(read_forged(entry("[2]", "[0,16]")));
  for (const std::string &bad :
       {entry("[3]", "[0,16]"), entry("[200]", "[0,1600]"), entry("[1]", "[4,12]"),
        entry("[1]", "[16,8]"), entry("[-2]", "[0,16]"), entry("[2.0]", "[0,16]"),
        entry("[1,1,2]", "[0,16]"), entry("[2]", "[0]"), entry("[2147483648,1073741824]", "[0,0]"),
        entry("[1000000000000,0]", "[0,0]"), entry("[8]", "[0,16]", "F16"), std::string("null"),
        std::string(100000, '[') + std::string(100000, ']')})
    EXPECT_THAT([&] { read_forged(bad); }, is_refused_with("damaged")) << bad.substr(0, 80);
}

TEST_F(Archive, FullDiskLeavesTheOldFileWhole)
{
  const std::string old = read_file(path);
  writer.put("large", Matrix(100, 100));

  rlimit limit{};
  getrlimit(RLIMIT_FSIZE, &limit);
  const rlimit small = {4096, limit.rlim_max};
  std::signal(SIGXFSZ, SIG_IGN);
  setrlimit(RLIMIT_FSIZE, &small);
  EXPECT_THAT([&] { writer.save(path); }, is_refused_with("a.ersatz", "Free some space"));
  setrlimit(RLIMIT_FSIZE, &limit);

  EXPECT_EQ(read_file(path), old);
  EXPECT_EQ(n_files(), 1);
}

TEST_F(AtomicFiles, AreReplacedTogetherOrNotAtAll)
{
  const fs::path second_path = folder.path / "a.basis";
  const auto     replace     = [&](const std::string &contents, bool spoil) {
    AtomicFile first(path), second(second_path);
    first.write(contents);
    std::ofstream(second.temporary_path()) << contents;
    if (spoil)
      fs::remove(second.temporary_path());
    AtomicFile::commit_together({&first, &second});
  };
  replace("old", false);
  EXPECT_THAT([&] { replace("new", true); }, is_refused_with("a.basis"));
  EXPECT_EQ(read_file(path), "old");
  EXPECT_EQ(read_file(second_path), "old");
  EXPECT_EQ(n_files(), 2);
}

TEST_F(AtomicFiles, KeepLinksAndPermissions)
{
  fs::permissions(path, fs::perms::owner_read | fs::perms::owner_write);
  fs::create_symlink(path, folder.path / "link");
  write_file(folder.path / "link", "new");
  EXPECT_TRUE(fs::is_symlink(folder.path / "link"));
  EXPECT_EQ(read_file(path), "new");
  EXPECT_EQ(fs::status(path).permissions(), fs::perms::owner_read | fs::perms::owner_write);
}
