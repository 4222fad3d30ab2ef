#include <deal.II/base/mpi.h>

#include <gtest/gtest.h>

#include <filesystem>

namespace
{
  /// A GoogleTest filter for the tests that the source file @p name defines.
  std::string
  filter_for_file(const std::string &name)
  {
    std::string              filter = "none";
    const testing::UnitTest &all    = *testing::UnitTest::GetInstance();
    for (int s = 0; s < all.total_test_suite_count(); ++s)
      for (int t = 0; t < all.GetTestSuite(s)->total_test_count(); ++t)
        {
          const testing::TestInfo &test = *all.GetTestSuite(s)->GetTestInfo(t);
          if (std::filesystem::path(test.file()).filename() == name)
            filter += std::string(":") + test.test_suite_name() + "." + test.name();
        }
    return filter;
  }
} // namespace

/// Runs all tests, or those of the source file named by the first argument.
int
main(int argc, char **argv)
{
  const dealii::Utilities::MPI::MPI_InitFinalize mpi(argc, argv, 1);
  if (dealii::Utilities::MPI::this_mpi_process(MPI_COMM_WORLD) > 0)
    GTEST_FLAG_SET(brief, true);
  testing::InitGoogleTest(&argc, argv);
  if (argc > 1)
    GTEST_FLAG_SET(filter, filter_for_file(argv[1]));

  const int                status = RUN_ALL_TESTS();
  const testing::UnitTest &all    = *testing::UnitTest::GetInstance();
  if (status != 0 || all.test_to_run_count() == 0)
    return 1;
  const int skipped_status = 77;
  return all.skipped_test_count() == all.test_to_run_count() ? skipped_status : 0;
}
