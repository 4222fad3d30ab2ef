#include "base/archive_layout.h"

#include <ersatz/base/archive.h>
#include <ersatz/base/exceptions.h>

#include <nlohmann/json.hpp>

#include <algorithm>
#include <map>

namespace ersatz
{
  using namespace archive_layout;

  namespace
  {
    struct Entry
    {
      Type                     type;
      std::vector<std::size_t> shape;
      std::string              bytes;

      /// If set, it makes the rows in place of `bytes`.
      std::function<void(std::size_t, double *)> fill_row;

      /// Entries of one width are written in the order in which they were put.
      std::size_t order = 0;
    };

    using NamedEntry = std::pair<const std::string, Entry>;

    template <typename Number>
    std::string_view
    bytes_of(const Number *numbers, std::size_t count)
    {
      return {reinterpret_cast<const char *>(numbers), count * sizeof(Number)};
    }

    template <typename Number>
    Entry
    make_entry(const Number *numbers, std::size_t count, std::vector<std::size_t> shape)
    {
      return {type_of<Number>, std::move(shape), std::string(bytes_of(numbers, count)), nullptr};
    }

    /// Gathers small pieces, and hashes all that goes to the file.
    class HashingOutput
    {
    public:
      explicit HashingOutput(AtomicFile &destination)
        : file(destination)
      {
        XXH3_64bits_reset(&state);
      }

      void
      write(std::string_view bytes)
      {
        XXH3_64bits_update(&state, bytes.data(), bytes.size());
        if (buffer.size() + bytes.size() <= buffer_size)
          {
            buffer += bytes;
            return;
          }
        file.write(buffer);
        file.write(bytes);
        buffer.clear();
      }

      void
      finish()
      {
        const std::uint64_t checksum = XXH3_64bits_digest(&state);
        file.write(buffer.append(bytes_of(&checksum, 1)));
      }

    private:
      static constexpr std::size_t buffer_size = std::size_t(1) << 20;

      XXH3_state_t state{};
      AtomicFile  &file;
      std::string  buffer;
    };

    std::string
    make_header(const std::string &kind, const std::vector<const NamedEntry *> &entries)
    {
      nlohmann::json header;
      header[metadata_name] = {
        {"format", "ersatz"}, {"version", std::to_string(format_version)}, {"kind", kind}};

      std::size_t offset   = 0;
      const auto  describe = [&](Type type, const std::vector<std::size_t> &shape) {
        const std::size_t begin = offset;
        std::size_t       size  = type.size;
        for (const std::size_t extent : shape)
          size *= extent;
        offset += size;
        return nlohmann::json{
          {"dtype", type.name}, {"shape", shape}, {"data_offsets", {begin, offset}}};
      };
      for (const NamedEntry *entry : entries)
        header[entry->first] = describe(entry->second.type, entry->second.shape);
      header[checksum_name] = describe(type_of<std::uint8_t>, {word_size});

      std::string text = header.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
      text.resize((text.size() + word_size - 1) / word_size * word_size, ' ');
      if (text.size() > max_header_size)
        throw Exception("The " + kind + " has more parts than its file's header can list.");
      return text;
    }

    void
    write_entry(const Entry &entry, HashingOutput &output)
    {
      if (!entry.fill_row)
        return output.write(entry.bytes);
      Vector row(entry.shape[1]);
      for (std::size_t i = 0; i < entry.shape[0]; ++i)
        {
          entry.fill_row(i, row.data());
          output.write(bytes_of(row.data(), row.size()));
        }
    }
  } // namespace

  struct ArchiveWriter::Contents
  {
    void
    add(const std::string &name, Entry entry)
    {
      entry.order   = n_puts++;
      entries[name] = std::move(entry);
    }

    std::string                  kind;
    std::map<std::string, Entry> entries;
    std::size_t                  n_puts = 0;
  };

  ArchiveWriter::ArchiveWriter(const std::string &kind)
    : contents(std::make_shared<Contents>())
  {
    contents->kind = kind;
  }

  ArchiveWriter
  ArchiveWriter::section(const std::string &name) const
  {
    ArchiveWriter result = *this;
    result.prefix += name + '/';
    return result;
  }

  template <typename Number>
  void
  ArchiveWriter::put(const std::string &name, const BasicMatrix<Number> &matrix)
  {
    contents->add(prefix + name,
                  make_entry(matrix.data(), matrix.size(), {matrix.n_rows(), matrix.n_columns()}));
  }

  template <typename Number>
  void
  ArchiveWriter::put(const std::string &name, const std::vector<Number> &vector)
  {
    contents->add(prefix + name, make_entry(vector.data(), vector.size(), {vector.size()}));
  }

  void
  ArchiveWriter::put_number(const std::string &name, double number)
  {
    contents->add(prefix + name, make_entry(&number, 1, {}));
  }

  void
  ArchiveWriter::put_text(const std::string &name, const std::string &text)
  {
    contents->add(prefix + name, {type_of<std::uint8_t>, {text.size()}, text, nullptr});
  }

  void
  ArchiveWriter::put_texts(const std::string &name, const std::vector<std::string> &texts)
  {
    std::string               joined;
    std::vector<std::int64_t> lengths;
    for (const std::string &text : texts)
      {
        joined += text;
        lengths.push_back(static_cast<std::int64_t>(text.size()));
      }
    put_text(name, joined);
    put(name + lengths_suffix, lengths);
  }

  void
  ArchiveWriter::put_rows(const std::string                         &name,
                          std::size_t                                n_rows,
                          std::size_t                                n_columns,
                          std::function<void(std::size_t, double *)> fill_row)
  {
    contents->add(prefix + name, {type_of<double>, {n_rows, n_columns}, {}, std::move(fill_row)});
  }

  void
  ArchiveWriter::write(AtomicFile &file) const
  {
    std::vector<const NamedEntry *> entries;
    for (const NamedEntry &entry : contents->entries)
      entries.push_back(&entry);
    std::sort(entries.begin(), entries.end(), [](const NamedEntry *a, const NamedEntry *b) {
      return std::tie(b->second.type.size, a->second.order) <
             std::tie(a->second.type.size, b->second.order);
    });

    const std::string   header      = make_header(contents->kind, entries);
    const std::uint64_t header_size = header.size();
    HashingOutput       output(file);
    output.write(bytes_of(&header_size, 1));
    output.write(header);
    for (const NamedEntry *entry : entries)
      write_entry(entry->second, output);
    output.finish();
  }

  void
  ArchiveWriter::save(const std::filesystem::path &path) const
  {
    AtomicFile file(path);
    write(file);
    file.commit();
  }

#define ERSATZ_INSTANTIATE(Number)                                                                 \
  template void ArchiveWriter::put(const std::string &, const BasicMatrix<Number> &);              \
  template void ArchiveWriter::put(const std::string &, const std::vector<Number> &)

  ERSATZ_INSTANTIATE(double);
  ERSATZ_INSTANTIATE(float);
  ERSATZ_INSTANTIATE(std::int64_t);
  ERSATZ_INSTANTIATE(std::uint8_t);
} // namespace ersatz
