#include <ersatz/parameters/sampling.h>

#include "support/files.h"
#include "support/refusal.h"

#include <set>

namespace ersatz::tests
{
  namespace
  {
    auto
    declaring(const char *text)
    {
      return [text] { return ParameterSpace(text, {{{"L", 2.}}, {}}); };
    }

    std::set<Vector>
    distinct_rows(const Matrix &points)
    {
      std::set<Vector> rows;
      for (std::size_t i = 0; i < points.n_rows(); ++i)
        rows.emplace(points.row(i), points.row(i) + points.n_columns());
      return rows;
    }
  } // namespace

  TEST(ParameterSpace, ReadsScalarsArraysAndConstants)
  {
    const ParameterSpace space = declaring("h IN [5, 500] Log; k [L] in[-L, 2*L];")();
    EXPECT_THAT(space.names(), testing::ElementsAre("h", "k[0]", "k[1]"));
    EXPECT_EQ(space.describe(space.center()), "h = 50, k[0] = 1, k[1] = 1");
    EXPECT_EQ(space.symbols().arrays.at("k")[1], Formula::parameter(2));
    EXPECT_EQ(ParameterSpace("").size(), 0U);
  }

  TEST(ParameterSpace, RefusesFaultyDeclarations)
  {
    EXPECT_THAT(declaring("h in [2, 1]"), is_refused_with("\"h\"", "lower end first"));
    EXPECT_THAT(declaring("h in [0, 1] log"), is_refused_with("not positive"));
    EXPECT_THAT(declaring("h in [0,5, 1]"), is_refused_with("two ends"));
    EXPECT_THAT(declaring("h in [0, 1/0]"), is_refused_with("finite"));
    EXPECT_THAT(declaring("h = 3"), is_refused_with("square brackets"));
    EXPECT_THAT(declaring("h in [0, 1], k in [0, 1]"), is_refused_with("\";\""));
    EXPECT_THAT(declaring("h[2] in [0, 1], k[2] in [0, 1]"), is_refused_with("\";\""));
    EXPECT_THAT(declaring("h in [0, 1]; h[2] in [0, 1]"), is_refused_with("twice"));
    EXPECT_THAT(declaring("L in [0, 1]"), is_refused_with("constant"));
    EXPECT_THAT(declaring("h[1e12] in [0, 1]"), is_refused_with("10000"));
  }

  TEST(ParameterSpace, SurvivesAFile)
  {
    const ScratchFolder  folder;
    const ParameterSpace space("h in [5, 500] log; k[2] in [0, 1]; g in [-4, 4] normal");
    const ArchiveWriter  writer("test");
    space.save(writer);
    writer.save(folder.path / "file");
    const ParameterSpace loaded = ParameterSpace::load(ArchiveReader(folder.path / "file", "test"));
    EXPECT_EQ(loaded.names(), space.names());
    EXPECT_EQ(distinct_rows(random_points(loaded, 3, 1)),
              distinct_rows(random_points(space, 3, 1)));
  }

  TEST(Sampling, PointsHaveTheMomentsOfTheirDistributions)
  {
    const ParameterSpace space(
      "u in [1, 3]; l in [1, 100] log; g in [-6, 6] normal; f in [7, 7] log");
    const std::size_t n = 1 << 14;
    for (const auto &[points, tolerance] :
         {std::pair(random_points(space, n, 1), 0.04), std::pair(sobol_points(space, n, 1), 0.002)})
      {
        Vector means(4);
        for (std::size_t i = 0; i < n; ++i)
          {
            means[0] += points(i, 0) / n;
            means[1] += std::log10(points(i, 1)) / n;
            means[2] += points(i, 2) * points(i, 2) / n;
            means[3] += (points(i, 0) - 2) * points(i, 2) / n;
            ASSERT_EQ(points(i, 3), 7);
          }
        EXPECT_THAT(means, testing::Pointwise(testing::DoubleNear(tolerance), Vector{2, 1, 1, 0}));
      }
  }

  TEST(Sampling, SobolPointsFillEveryCellOnce)
  {
    const Matrix  points = sobol_points(ParameterSpace("u[4000] in [0, 1]"), 64, 5);
    std::set<int> squares, strips;
    for (std::size_t i = 0; i < 64; ++i)
      {
        squares.insert(8 * int(8 * points(i, 0)) + int(8 * points(i, 1)));
        strips.insert(int(64 * points(i, 3000)));
      }
    EXPECT_EQ(squares.size(), 64U);
    EXPECT_EQ(strips.size(), 64U);
    EXPECT_NE(points(0, 3999), points(1, 3999));
  }

  TEST(Sampling, APartOfASequenceEqualsThatPartOfTheWhole)
  {
    const ParameterSpace space("u[3] in [0, 1]");
    for (const auto sample : {random_points, sobol_points})
      for (const std::size_t first : {1, 2, 37})
        {
          const Matrix whole = sample(space, 50, 9, 0);
          EXPECT_EQ(distinct_rows(sample(space, 5, 9, first)),
                    distinct_rows(Matrix(whole.view().rows(first, 5))));
          EXPECT_NE(sample(space, 1, derive_seed(9, "other"), first)(0, 0), whole(first, 0));
        }
  }

  TEST(Sampling, CornersAreDistinctAndIncludeTheExtremes)
  {
    const ParameterSpace small("a in [0.1, 0.7] log; b in [2, 2]; c in [-1, 1] normal");
    EXPECT_EQ(corner_points(small, 100, 1).n_rows(), 4U);
    EXPECT_EQ(distinct_rows(corner_points(small, 100, 1)),
              (std::set<Vector>{{0.1, 2, -1}, {0.1, 2, 1}, {0.7, 2, -1}, {0.7, 2, 1}}));

    const std::set<Vector> some =
      distinct_rows(corner_points(ParameterSpace("k[70] in [1, 2]"), 20, 1));
    EXPECT_EQ(some.size(), 20U);
    EXPECT_EQ(some.count(Vector(70, 1)) + some.count(Vector(70, 2)), 2U);
  }
} // namespace ersatz::tests
