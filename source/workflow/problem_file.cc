#include <ersatz/base/text.h>
#include <ersatz/workflow/problem_file.h>

#include "workflow/problem_lists.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>

namespace ersatz
{
  namespace
  {
    using internal::FormulaCounts;
    using internal::ProblemEntries;
    using internal::Setting;

    /// The amplitudes of a random field's modes are cut off at this many standard deviations.
    constexpr double largest_amplitude = 4;

    constexpr unsigned int largest_count = 1000000000;

    /// Gives the bytes of the mesh file of a name.
    using MeshLoader = std::function<std::string(const std::filesystem::path &)>;

    /// Turns the texts of the entries into a problem and options.
    class Interpreter
    {
    public:
      Interpreter(const ProblemEntries &given_entries, const std::string &name)
        : entries(given_entries)
      {
        problem.name = name;
      }

      ProblemFile
      run(const MeshLoader &load_mesh) &&
      {
        choose("Physics", problem.physics,
               {{"elasticity", Physics::elasticity},
                {"plane stress", Physics::plane_stress},
                {"plane strain", Physics::plane_strain}});
        read_names();
        read_map();
        read_random_fields();
        read_physical_entries();
        with("Outputs",
             [&](const Setting &s) { problem.outputs = parse_outputs(s, constants, problem); });
        read_seed();
        read_solver_and_basis();
        read_network();
        read_mesh(load_mesh);
        file.text = entries.changes();
        return std::move(file);
      }

    private:
      /// Calls @p use if the entry is set, and puts its origin before any refusal.
      void
      with(const std::string &path, const std::function<void(const Setting &)> &use) const
      {
        if (const std::optional<Setting> setting = entries.find(path))
          internal::at_origin(setting->origin, [&] { use(*setting); });
      }

      /// @p meanings has every choice but the default.
      template <typename Choice>
      void
      choose(const std::string                                  &path,
             Choice                                             &target,
             const std::vector<std::pair<const char *, Choice>> &meanings) const
      {
        if (const std::optional<Setting> setting = entries.find(path))
          for (const auto &[word, meaning] : meanings)
            if (setting->value == word)
              target = meaning;
      }

      template <typename Count>
      void
      count(const std::string &path,
            Count             &target,
            unsigned int       lowest,
            unsigned int       highest = largest_count) const
      {
        with(path, [&](const Setting &s) {
          target = internal::parse_count(s.value, constants, lowest, highest);
        });
      }

      template <typename Number>
      void
      non_negative(const std::string &path, Number &target) const
      {
        with(path, [&](const Setting &s) {
          target = parse_constant(s.value, constants);
          if (target < 0)
            throw ExcInvalidInput(s.value + " is negative. Give a number from 0.");
        });
      }

      void
      read_names()
      {
        with("Constants", [&](const Setting &s) { constants = parse_constants(s); });
        with("Parameters", [&](const Setting &s) {
          problem.space = ParameterSpace(s.value, constants);
          for (const std::string &name : problem.space.names())
            internal::check_new_name(name.substr(0, name.find('[')), {});
        });
        symbols = problem.space.symbols();
        symbols.scalars.insert(constants.scalars.begin(), constants.scalars.end());
        symbols.scalars.insert(
          {{"x", Formula::position(0)}, {"y", Formula::position(1)}, {"z", Formula::position(2)}});
      }

      void
      read_map()
      {
        with("Mesh/Map", [&](const Setting &s) {
          const std::vector<Entry> list =
            parse_entries(s, symbols, {{2, 3}, "a formula per coordinate"});
          if (list.size() != 1 || !list[0].where.names.empty())
            throw ExcInvalidInput("One map holds for the whole mesh. Write its pieces with if().");
          problem.map = list[0];
        });
      }

      void
      read_random_fields()
      {
        with("Random fields", [&](const Setting &s) {
          problem.random_fields             = parse_random_fields(s, constants);
          std::vector<Parameter> parameters = problem.space.parameters();
          unsigned int           next_mode  = position::first_mode;
          for (RandomField &field : problem.random_fields)
            {
              internal::check_new_name(field.name, symbols);
              field.first_parameter = parameters.size();
              std::vector<Formula> terms;
              for (unsigned int i = 0; i < field.n_modes; ++i)
                {
                  terms.push_back(Formula::parameter(parameters.size()) *
                                  Formula::position(next_mode++));
                  parameters.push_back({fmt::format("{}[{}]", field.name, i), -largest_amplitude,
                                        largest_amplitude, false, true});
                }
              symbols.scalars[field.name] = fold(Operation::add, terms);
              problem.space               = ParameterSpace(parameters);
            }
          symbols.arrays = problem.space.symbols().arrays;
        });
      }

      void
      read_physical_entries()
      {
        const bool          diffusion = problem.physics == Physics::diffusion;
        const std::size_t   dimension = problem.physics == Physics::elasticity ? 3 : 2;
        const FormulaCounts one       = {{1}, "one"};
        const FormulaCounts vector = {{dimension}, fmt::format("{}, one per component", dimension)};
        const auto          list   = [&](const char *path, bool fits, std::vector<Entry> &target,
                              const FormulaCounts &counts) {
          with(path, [&](const Setting &s) {
            if (!fits)
              throw ExcInvalidInput(fmt::format(
                           "This entry is for {}, which the problem is not. Remove it, or set Physics.",
                diffusion ? "elasticity" : "diffusion"));
            target = parse_entries(s, symbols, counts);
          });
        };
        list("Material/Conductivity", diffusion, problem.conductivity,
             {{1, 3, 6}, "one, or a tensor's 3 in 2D or 6 in 3D"});
        list("Material/Reaction", diffusion, problem.reaction, one);
        list("Material/Young modulus", !diffusion, problem.young_modulus, one);
        list("Material/Poisson ratio", !diffusion, problem.poisson_ratio, one);
        list("Loads/Source", diffusion, problem.source, one);
        list("Loads/Body force", !diffusion, problem.body_force, vector);
        list("Boundary/Value", diffusion, problem.value, one);
        list("Boundary/Flux", diffusion, problem.flux, one);
        list("Boundary/Convection", diffusion, problem.convection,
             {{2}, "two, h and the ambient value"});
        list("Boundary/Displacement", !diffusion, problem.displacement,
             {{1, dimension}, vector.description + ", or one for all", true});
        list("Boundary/Traction", !diffusion, problem.traction, vector);
        list("Boundary/Pressure", !diffusion, problem.pressure, one);

        const auto require = [&](const char *name, const std::vector<Entry> &target) {
          if (target.empty())
            throw ExcInvalidInput(fmt::format(
              "{0}: Material/{1} is not set. Add \"set {1} = ...\" to subsection Material.",
              problem.name, name));
        };
        if (diffusion)
          return require("Conductivity", problem.conductivity);
        require("Young modulus", problem.young_modulus);
        require("Poisson ratio", problem.poisson_ratio);
      }

      void
      read_mesh(const MeshLoader &load_mesh)
      {
        MeshSource &mesh = problem.mesh;
        mesh.dimension   = problem.physics == Physics::elasticity ? 3 : 2;
        with("Mesh/Dimension", [&](const Setting &s) {
          const unsigned int dimension = std::stoi(s.value);
          if (problem.physics != Physics::diffusion && dimension != mesh.dimension)
            throw ExcInvalidInput("The dimension does not fit Physics. Use elasticity in 3D, and "
                                  "plane stress or plane strain in 2D.");
          mesh.dimension = dimension;
        });
        count("Mesh/Refinements", mesh.n_refinements, 0, 20);
        count("Mesh/Degree", problem.degree, 1, 10);
        with("Mesh/Generator",
             [&](const Setting &s) { mesh.generator = internal::unquote(s.value); });
        with("Mesh/Arguments",
             [&](const Setting &s) { mesh.arguments = internal::unquote(s.value); });
        with("Mesh/File", [&](const Setting &s) {
          if (!mesh.generator.empty())
            throw ExcInvalidInput("Mesh/Generator is set too. Keep one of them.");
          mesh.file_name = internal::unquote(s.value);
          std::replace(mesh.file_name.begin(), mesh.file_name.end(), '\\', '/');
          mesh.file_contents = load_mesh(mesh.file_name);
          if (mesh.file_contents.empty())
            throw ExcInvalidInput(mesh.file_name + " is empty. Save the mesh again.");
        });
        if (mesh.generator.empty() && mesh.file_name.empty())
          throw ExcInvalidInput(problem.name +
                                ": There is no mesh. Set File or Generator in subsection Mesh.");
      }

      void
      read_seed()
      {
        with("Seed", [&](const Setting &s) {
          const char *const            end = s.value.data() + s.value.size();
          const std::from_chars_result parsed =
            std::from_chars(s.value.data(), end, file.reduction.seed);
          if (parsed.ec != std::errc() || parsed.ptr != end)
            throw ExcInvalidInput(fmt::format(
              "\"{:.80}\" is not a seed. Give a whole number from 0 to 2^64 - 1.", s.value));
        });
      }

      void
      read_solver_and_basis()
      {
        choose(
          "Solver/Method", file.solver,
          {{"direct", SolverOptions::Kind::direct}, {"multigrid", SolverOptions::Kind::multigrid}});
        count("Solver/Ranks per solve", file.group_size, 0);

        BasisOptions &basis = file.reduction.basis;
        choose("Reduced basis/Method", basis.method,
               {{"greedy", BasisOptions::Method::greedy}, {"pod", BasisOptions::Method::pod}});
        non_negative("Reduced basis/Tolerance", basis.tolerance);
        count("Reduced basis/Maximum size", basis.n_max_vectors, 1);
        count("Reduced basis/Training points", basis.n_training_points, 1);
        choose("Reduced basis/Dual correction", basis.dual_correction,
               {{"true", true}, {"false", false}});
      }

      void
      read_network()
      {
        using Labels              = NetworkOptions::Labels;
        using Optimizer           = TrainingOptions::Optimizer;
        NetworkOptions  &network  = file.reduction.network;
        TrainingOptions &training = network.training;
        choose("Network/Train", network.train, {{"false", false}});
        choose(
          "Network/Labels", network.labels,
          {{"snapshots", Labels::snapshots}, {"reduced", Labels::reduced}, {"ritz", Labels::ritz}});
        count("Network/Snapshots", network.n_snapshots, 1);
        choose("Network/Optimizer", training.optimizer,
               {{"soap", Optimizer::soap}, {"adam", Optimizer::adam}, {"sgd", Optimizer::sgd}});
        choose("Network/Activation", training.activation,
               {{"relu", Activation::relu},
                {"silu", Activation::silu},
                {"tanh", Activation::tanh},
                {"gated", Activation::gated}});
        choose("Network/Sparsity", training.sparsity,
               {{"fixed mask", TrainingOptions::Sparsity::fixed_mask}});

        // The options know their own ranges; a check after each tells which line is to blame.
        const auto check = [&](const char *path) {
          with(path, [&](const Setting &) { training.check(); });
        };
        const auto whole = [&](const char *path, auto &target) {
          count(path, target, 0);
          check(path);
        };
        const auto number = [&](const char *path, auto &target) {
          non_negative(path, target);
          check(path);
        };
        number("Network/Time limit", training.time_limit);
        whole("Network/Steps", training.n_steps);
        number("Network/Learning rate", training.learning_rate);
        whole("Network/Batch size", training.batch_size);
        whole("Network/Width", training.width);
        whole("Network/Depth", training.depth);
        number("Network/L1 penalty", training.l1_penalty);
        number("Network/L2 penalty", training.l2_penalty);
        number("Network/Density", training.density);
      }

      const ProblemEntries &entries;
      ProblemFile           file;
      Problem              &problem = file.problem;
      Symbols               constants;

      /// All that a coefficient may use.
      Symbols symbols;
    };

    const char *const example_problem = R"(
      set Parameters = k in [0.1, 10] log; h in [1, 100] log
      set Constants  = T_air = 20
      set Outputs    = T_mean = mean(u); T_core = value(u, 0.5, 0.5)
      subsection Mesh
        set Generator   = hyper_cube
        set Arguments   = 0 : 1 : true
        set Refinements = 5
      end
      subsection Material
        set Conductivity = if(x < 0.5, k, 1)
      end
      subsection Loads
        set Source = 100
      end
      subsection Boundary
        set Value      = 0: 80
        set Convection = 1, 3: h, T_air
      end)";
  } // namespace

  ProblemFile
  ProblemFile::read(const std::filesystem::path &path, const std::vector<std::string> &settings)
  {
    return parse(internal::read_problem_text(path), path.string(), settings, path.parent_path());
  }

  ProblemFile
  ProblemFile::parse(const std::string              &contents,
                     const std::string              &name,
                     const std::vector<std::string> &settings,
                     const std::filesystem::path    &folder)
  {
    ProblemEntries entries;
    entries.read(contents, name, folder);
    if (entries.changes().empty() && settings.empty())
      throw ExcInvalidInput(
        name + " sets no entries. \"ersatz template\" prints a problem file to start from.");
    for (const std::string &setting : settings)
      entries.apply(setting);
    return Interpreter(entries, name).run([&](const std::filesystem::path &mesh) {
      return read_file(folder / mesh);
    });
  }

  std::map<std::string, std::string>
  ProblemFile::attachments() const
  {
    return {
      {"problem", text}, {"problem name", problem.name}, {"mesh", problem.mesh.file_contents}};
  }

  ProblemFile
  ProblemFile::from_attachments(const std::map<std::string, std::string> &attachments,
                                const std::vector<std::string>           &settings)
  {
    if (attachments.count("problem") + attachments.count("problem name") +
          attachments.count("mesh") <
        3)
      throw ExcInvalidInput("The model was not built from a problem file, so its finite-element "
                            "model is unknown. Use the program that built it.");
    const std::string &name = attachments.at("problem name");
    ProblemEntries     entries;
    entries.read(attachments.at("problem"), name, {}, false);
    const std::optional<Setting> kept_mesh = entries.find("Mesh/File");
    for (const std::string &setting : settings)
      entries.apply(setting);
    return Interpreter(entries, name).run([&](const std::filesystem::path &mesh) {
      const bool is_kept = kept_mesh && kept_mesh->value == entries.find("Mesh/File")->value;
      return is_kept ? attachments.at("mesh") : read_file(mesh);
    });
  }

  std::string
  problem_template()
  {
    ProblemEntries entries;
    entries.read(example_problem, "template", {});
    return "# A heated plate of two materials, held at 80 degrees on the left (boundary 0) and "
           "cooled by\n"
           "# air on the right (1) and at the top (3). Lists have \";\" between their parts, and a "
           "line\n"
           "# that ends with a backslash goes on in the next. Entries may be left out.\n\n" +
           entries.listing();
  }
} // namespace ersatz
