#include "cli/common/output.h"
#include "cli/offline/ranks.h"

#include <deal.II/base/mpi.h>

#include <chrono>
#include <thread>

namespace
{
  using namespace ersatz::cli;

  /// For failed ranks to meet on, whatever messages are under way on the others.
  MPI_Comm failed_ranks = MPI_COMM_NULL;

  /// Ends the whole job if the other ranks do not fail too: they would wait for this one for ever.
  void
  abort_unless_shared(const std::exception &error)
  {
    using namespace std::chrono_literals;
    MPI_Request meeting = MPI_REQUEST_NULL;
    MPI_Ibarrier(failed_ranks, &meeting);
    const auto deadline = std::chrono::steady_clock::now() + 60s;
    for (int have_met = 0; MPI_Test(&meeting, &have_met, MPI_STATUS_IGNORE), have_met == 0;)
      {
        if (std::chrono::steady_clock::now() > deadline)
          {
            print_message("rank " + std::to_string(world().rank()) + " failed: " + error.what());
            MPI_Abort(MPI_COMM_WORLD, static_cast<int>(Status::failed));
          }
        std::this_thread::sleep_for(1ms);
      }
  }

  template <VerbFunction run>
  Status
  without_hanging(Arguments &arguments)
  {
    try
      {
        return run(arguments);
      }
    catch (const std::exception &error)
      {
        abort_unless_shared(error);
        throw;
      }
  }
} // namespace

int
main(int argc, char **argv)
{
  // The libraries that deal.II starts would read the verb's options as theirs.
  int                                            n_own = 1;
  std::vector<char *>                            own   = {argv[0], nullptr};
  char                                         **words = own.data();
  const dealii::Utilities::MPI::MPI_InitFinalize mpi(n_own, words, 1);
  MPI_Comm_dup(MPI_COMM_WORLD, &failed_ranks);

  std::vector<Verb> verbs = {
#define ERSATZ_ONLINE_VERB(name, summary)
#define ERSATZ_OFFLINE_VERB(name, summary) {#name, summary, without_hanging<run_##name>},
#include "cli/verbs.inc"
  };
  verbs.push_back(
    {"eval", "Answer points with a model, with --field or --enrich", without_hanging<run_eval>});
  verbs.push_back({"explain", "Explain an output, with --field", without_hanging<run_explain>});
  const Status status = run_program(verbs, argc, argv, is_speaker());
  MPI_Comm_free(&failed_ranks);
  return static_cast<int>(status);
}
