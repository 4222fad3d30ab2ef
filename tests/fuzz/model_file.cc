// Any bytes with a right checksum must be refused, or load as a model that can be evaluated.

#include <ersatz/model/model.h>
#include <ersatz/model/model_info.h>
#include <ersatz/parameters/sampling.h>

#include "base/archive_layout.h"

#include <nlohmann/json.hpp>
#include <sys/mman.h>

#include <cmath>
#include <cstring>
#include <fstream>
#include <random>

extern "C" std::size_t
LLVMFuzzerMutate(std::uint8_t *data, std::size_t size, std::size_t max_size);

namespace
{
  using namespace ersatz;
  using archive_layout::word_size;
  using Json = nlohmann::json;

  template <typename Work>
  void
  allow_refusal(const Work &work)
  {
    try
      {
        work();
      }
    catch (const Exception &)
      {}
  }

  void
  evaluate_in_every_way(const Model &model)
  {
    const Matrix points = random_points(model.space(), 9, 1);
    Matrix       outputs(1, model.output_names().size()),
      gradients(1, outputs.size() * model.space().size());
    for (const Method method : {Method::reduced, Method::network})
      {
        EvaluationOptions options;
        options.method    = method;
        options.n_threads = 1;
        allow_refusal([&] { return model.evaluate_batch(points, options); });
        allow_refusal([&] {
          model.evaluate_into(points.view().rows(0, 1), {outputs, {}, {}, {}, gradients}, options);
        });
      }
    allow_refusal([&] { return describe(model) + describe_as_json(model); });
  }

  /// Drops a row or a column of @p array, or transposes it, and keeps its size in bytes in step.
  void
  reshape(Json &array, std::minstd_rand &random)
  {
    Json &shape = array.at("shape");
    if (shape.size() == 2 && random() % 4 == 0)
      return std::swap(shape.at(0), shape.at(1));
    Json      &extent     = shape.at(random() % 2);
    const auto old_extent = extent.get<std::size_t>();
    if (old_extent == 0)
      return;
    const std::size_t new_extent = random() % 2 == 0 ? old_extent - 1 : random() % old_extent;
    Json             &offsets    = array.at("data_offsets");
    const auto        begin      = offsets.at(0).get<std::size_t>();
    offsets.at(1) = begin + (offsets.at(1).get<std::size_t>() - begin) / old_extent * new_extent;
    extent        = new_extent;
  }

  /// Overwrites one of the words of @p array with a number of the kind that counts and indices are.
  void
  plant_number(std::uint8_t *array, std::size_t size, bool as_double, std::minstd_rand &random)
  {
    const std::int64_t whole =
      random() % 4 > 0 ? std::int64_t(random() % 34) - 2 : std::int64_t(1) << random() % 63;
    const double real = random() % 8 > 0 ? whole : random() % 2 == 0 ? NAN : INFINITY;
    std::memcpy(array + random() % (size / word_size) * word_size,
                as_double ? static_cast<const void *>(&real) : &whole, word_size);
  }

  /// Changes the presence, the shape or the contents of one array, so that the file still passes
  /// the container's checks and reaches the model's. @return False if the file is past that.
  bool
  mutate_one_array(std::uint8_t *data, std::size_t size, std::minstd_rand &random)
  {
    std::uint64_t header_size = 0;
    std::memcpy(&header_size, data, std::min(size, word_size));
    if (size < word_size || header_size > size - word_size)
      return false;
    std::uint8_t *const header = data + word_size, *const arrays = header + header_size;
    Json json = Json::parse(header, arrays);
    if (!json.is_object() || json.empty())
      return false;
    const auto array = std::next(json.begin(), random() % json.size());
    const auto begin = array->at("data_offsets").at(0).get<std::size_t>();
    const auto end   = array->at("data_offsets").at(1).get<std::size_t>();
    if (begin > end || end > size - word_size - header_size)
      return false;

    const unsigned int choice = random() % 8;
    if (choice == 0)
      json.erase(array);
    else if (choice < 4 || begin == end)
      reshape(*array, random);
    else if (choice < 7 && end - begin >= word_size)
      plant_number(arrays + begin, end - begin, array->at("dtype") == "F64", random);
    else
      LLVMFuzzerMutate(arrays + begin, end - begin, end - begin);

    std::string text = json.dump();
    text.resize(header_size, ' ');
    std::memcpy(header, text.data(), header_size);
    return true;
  }
} // namespace

extern "C" std::size_t
LLVMFuzzerCustomMutator(std::uint8_t *data,
                        std::size_t   size,
                        std::size_t   max_size,
                        unsigned int  seed)
{
  std::minstd_rand random(seed);
  try
    {
      if (random() % 8 > 0 && mutate_one_array(data, size, random))
        return size;
    }
  catch (const Json::exception &)
    {}
  return LLVMFuzzerMutate(data, size, max_size);
}

extern "C" int
LLVMFuzzerTestOneInput(const std::uint8_t *data, std::size_t size)
{
  static const std::string path = "/proc/self/fd/" + std::to_string(memfd_create("model", 0));

  std::string bytes(data, data + size);
  if (size >= word_size)
    {
      const std::uint64_t checksum = XXH3_64bits(data, size - word_size);
      std::memcpy(&bytes[size - word_size], &checksum, word_size);
    }
  std::ofstream(path, std::ios::binary) << bytes;
  allow_refusal([] { evaluate_in_every_way(Model::load(path)); });
  return 0;
}
