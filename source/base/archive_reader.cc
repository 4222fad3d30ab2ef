#include "base/archive_layout.h"
#include "base/input_file.h"

#include <ersatz/base/archive.h>
#include <ersatz/base/exceptions.h>

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include <charconv>
#include <cmath>
#include <cstring>
#include <map>

namespace ersatz
{
  using namespace archive_layout;
  using Json = nlohmann::json;

  namespace
  {
    /// A vector is one row, and a number one entry.
    struct Array
    {
      Type        type;
      const char *data      = nullptr;
      std::size_t n_rows    = 1;
      std::size_t n_columns = 1;
    };

    std::uint64_t
    word_at(const char *bytes)
    {
      std::uint64_t word = 0;
      std::memcpy(&word, bytes, word_size);
      return word;
    }

    /// Whether @p json nests no deeper than a header does. Parsing deep text takes much memory.
    bool
    is_shallow(std::string_view json)
    {
      const int max_depth = 3;
      int       depth     = 0;
      bool      in_string = false;
      for (std::size_t i = 0; i < json.size() && depth <= max_depth; ++i)
        if (json[i] == '\\')
          ++i;
        else if (json[i] == '"')
          in_string = !in_string;
        else if (!in_string)
          depth += (json[i] == '[' || json[i] == '{') - (json[i] == ']' || json[i] == '}');
      return depth <= max_depth;
    }
  } // namespace

  struct ArchiveReader::Contents
  {
    Contents(const std::filesystem::path &path, std::string expected_kind)
      : name(path.string())
      , kind(std::move(expected_kind))
      , file(path)
    {
      const std::string_view bytes  = file.map();
      const std::string_view header = find_header(bytes);
      try
        {
          const Json json = Json::parse(header);
          check_metadata(json.at(metadata_name));
          const std::size_t n_hashed = bytes.size() - word_size;
          require(XXH3_64bits(bytes.data(), n_hashed) == word_at(bytes.data() + n_hashed),
                  "it is cut short or altered: the checksum does not match");
          for (const auto &item : json.items())
            if (item.key() != metadata_name)
              arrays[item.key()] = locate(item.value(), bytes.substr(word_size + header.size()));
        }
      catch (const Json::exception &)
        {
          refuse("its header cannot be read");
        }
    }

    [[noreturn]] void
    refuse(std::string_view what) const
    {
      throw ExcInvalidInput(fmt::format(
        "The {} file \"{}\" is damaged ({}). Copy or build it again.", kind, name, what));
    }

    void
    require(bool condition, const char *what) const
    {
      if (!condition)
        refuse(what);
    }

    [[nodiscard]] std::string_view
    find_header(std::string_view bytes) const
    {
      if (bytes.size() <= word_size || bytes[word_size] != '{')
        throw ExcInvalidInput(fmt::format("\"{}\" is not an ersatz {} file, or is damaged. Name a "
                                          "file that `ersatz build` wrote.",
                                          name, kind));
      const std::uint64_t size = word_at(bytes.data());
      require(size <= max_header_size && size % word_size == 0, "its header's size is impossible");
      require(size + 2 * word_size <= bytes.size(), "it is cut short");
      const std::string_view header = bytes.substr(word_size, size);
      require(is_shallow(header), "its header is nested too deeply");
      return header;
    }

    void
    check_metadata(const Json &metadata) const
    {
      require(metadata.at("format").get<std::string>() == "ersatz", "its format is unknown");
      const auto   text    = metadata.at("version").get<std::string>();
      unsigned int version = 0;
      std::from_chars(text.data(), text.data() + text.size(), version);
      require(version > 0, "its version cannot be read");
      if (version > format_version)
        throw ExcInvalidInput(
          fmt::format("\"{}\" has format version {}, which is newer than the version {} that this "
                      "ersatz reads. Update ersatz, or build the file again with this one.",
                      name, version, format_version));
      const auto found = metadata.at("kind").get<std::string>();
      if (found != kind)
        throw ExcInvalidInput(
          fmt::format("\"{}\" is a {:.40} file. Name a {} file instead.", name, found, kind));
    }

    [[nodiscard]] std::size_t
    read_size(const Json &json) const
    {
      require(json.is_number_unsigned(), "an array's size is not a count");
      return json.get<std::size_t>();
    }

    [[nodiscard]] Array
    locate(const Json &entry, std::string_view data) const
    {
      Array      array;
      const auto type_name = entry.at("dtype").get<std::string>();
      for (const Type type :
           {type_of<double>, type_of<float>, type_of<std::int64_t>, type_of<std::uint8_t>})
        if (type.name == type_name)
          array.type = type;
      require(array.type.size > 0, "an array's type is unknown");

      const Json &shape = entry.at("shape");
      require(shape.is_array() && shape.size() <= 2, "an array has too many dimensions");
      array.n_rows    = shape.size() == 2 ? read_size(shape.front()) : 1;
      array.n_columns = shape.empty() ? 1 : read_size(shape.back());

      // An empty array takes no bytes, so the file's size does not limit its other extent.
      const std::size_t max_extent = std::max<std::size_t>(data.size(), UINT32_MAX);
      const std::size_t begin      = read_size(entry.at("data_offsets").at(0));
      const std::size_t end        = read_size(entry.at("data_offsets").at(1));
      std::size_t       n_bytes    = 0;
      require(
        std::max(array.n_rows, array.n_columns) <= max_extent &&
          !__builtin_mul_overflow(array.n_rows, array.n_columns * array.type.size, &n_bytes) &&
          begin <= end && end <= data.size() && end - begin == n_bytes,
        "an array does not fit its place");
      require(begin % array.type.size == 0, "an array is not aligned");
      array.data = data.data() + begin;
      return array;
    }

    std::string                  name;
    std::string                  kind;
    InputFile                    file;
    std::map<std::string, Array> arrays;
  };

  ArchiveReader::ArchiveReader(const std::filesystem::path &path, const std::string &kind)
    : contents(std::make_shared<const Contents>(path, kind))
  {}

  ArchiveReader
  ArchiveReader::section(const std::string &name) const
  {
    ArchiveReader result = *this;
    result.prefix += name + '/';
    return result;
  }

  bool
  ArchiveReader::has(const std::string &name) const
  {
    const std::string folder = prefix + name + '/';
    const auto        next   = contents->arrays.lower_bound(folder);
    return contents->arrays.count(prefix + name) > 0 ||
           (next != contents->arrays.end() && next->first.compare(0, folder.size(), folder) == 0);
  }

  template <typename Number>
  MatrixView<const Number>
  ArchiveReader::view(const std::string &name) const
  {
    const auto found = contents->arrays.find(prefix + name);
    if (found == contents->arrays.end() || found->second.type.name != type_of<Number>.name)
      contents->refuse(
        fmt::format("it has no entry \"{}{}\" of type {}", prefix, name, type_of<Number>.name));
    const Array &array = found->second;
    return {reinterpret_cast<const Number *>(array.data), array.n_rows, array.n_columns};
  }

  template <typename Number>
  BasicMatrix<Number>
  ArchiveReader::matrix(const std::string &name) const
  {
    const MatrixView<const Number> source = view<Number>(name);
    BasicMatrix<Number>            result(source.n_rows, source.n_columns);
    std::copy_n(source.data, result.size(), result.data());
    return result;
  }

  template <typename Number>
  std::vector<Number>
  ArchiveReader::vector(const std::string &name) const
  {
    const MatrixView<const Number> source = view<Number>(name);
    return {source.data, source.data + source.n_rows * source.n_columns};
  }

  double
  ArchiveReader::number(const std::string &name) const
  {
    const ConstView source = view(name);
    if (source.n_rows != 1 || source.n_columns != 1)
      contents->refuse(fmt::format("\"{}{}\" is not one number", prefix, name));
    return *source.data;
  }

  std::size_t
  ArchiveReader::count(const std::string &name) const
  {
    const double value = number(name);
    if (!(value >= 0 && value < 0x1p53 && value == std::floor(value)))
      contents->refuse(fmt::format("\"{}{}\" is not a count", prefix, name));
    return static_cast<std::size_t>(value);
  }

  std::string
  ArchiveReader::text(const std::string &name) const
  {
    const auto source = view<std::uint8_t>(name);
    return {reinterpret_cast<const char *>(source.data), source.n_rows * source.n_columns};
  }

  std::vector<std::string>
  ArchiveReader::texts(const std::string &name) const
  {
    const std::string        joined = text(name);
    std::vector<std::string> result;
    std::size_t              begin = 0;
    for (const std::int64_t length : vector<std::int64_t>(name + lengths_suffix))
      {
        require(static_cast<std::size_t>(length) <= joined.size() - begin, "a text is cut short");
        result.push_back(joined.substr(begin, length));
        begin += length;
      }
    return result;
  }

  void
  ArchiveReader::require(bool condition, const char *what) const
  {
    contents->require(condition, what);
  }

#define ERSATZ_INSTANTIATE(Number)                                                                 \
  template MatrixView<const Number> ArchiveReader::view<Number>(const std::string &) const;        \
  template BasicMatrix<Number>      ArchiveReader::matrix<Number>(const std::string &) const;      \
  template std::vector<Number>      ArchiveReader::vector<Number>(const std::string &) const

  ERSATZ_INSTANTIATE(double);
  ERSATZ_INSTANTIATE(float);
  ERSATZ_INSTANTIATE(std::int64_t);
  ERSATZ_INSTANTIATE(std::uint8_t);
} // namespace ersatz
