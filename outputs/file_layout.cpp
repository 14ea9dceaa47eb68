#include "outputs/file_layout.hpp"

#include "support/checksum.hpp"

namespace diasolve {
namespace {

using hdf5::check;
using hdf5::Id;

Id making_parents() {
  Id links(H5Pcreate(H5P_LINK_CREATE));
  check(H5Pset_create_intermediate_group(links, 1));
  return links;
}

void write_attribute(hid_t object, const std::string& name, hid_t type, const void* value) {
  const Id space(H5Screate(H5S_SCALAR));
  Id attribute(H5Acreate2(object, name.c_str(), type, space, H5P_DEFAULT, H5P_DEFAULT));
  check(H5Awrite(attribute, type, value));
  attribute.close();
}

struct AttributeWriter {
  hid_t object;
  const std::string& name;

  void operator()(std::int64_t value) const {
    write_attribute(object, name, H5T_NATIVE_INT64, &value);
  }
  void operator()(double value) const { write_attribute(object, name, H5T_NATIVE_DOUBLE, &value); }

  // The enumeration that h5py reads as a bool.
  void operator()(bool value) const {
    const Id type(H5Tenum_create(H5T_NATIVE_INT8));
    const std::int8_t no = 0;
    const std::int8_t yes = 1;
    check(H5Tenum_insert(type, "FALSE", &no));
    check(H5Tenum_insert(type, "TRUE", &yes));
    write_attribute(object, name, type, value ? &yes : &no);
  }

  void operator()(const std::string& value) const {
    const Id type(H5Tcopy(H5T_C_S1));
    check(H5Tset_size(type, H5T_VARIABLE));
    check(H5Tset_cset(type, H5T_CSET_UTF8));
    const char* text = value.c_str();
    write_attribute(object, name, type, &text);
  }
};

Id open_or_make_group(hid_t file, const std::string& path) {
  if (const hid_t object = H5Oopen(file, path.c_str(), H5P_DEFAULT); object >= 0) return Id(object);
  return Id(H5Gcreate2(file, path.c_str(), making_parents(), H5P_DEFAULT, H5P_DEFAULT));
}

Id create_dataset(hid_t file, const std::string& path, hid_t type,
                  const std::vector<std::int64_t>& shape) {
  const std::vector<hsize_t> sizes(shape.begin(), shape.end());
  const Id space(H5Screate_simple(static_cast<int>(sizes.size()), sizes.data(), nullptr));
  const Id creation(H5Pcreate(H5P_DATASET_CREATE));
  check(H5Pset_alloc_time(creation, H5D_ALLOC_TIME_EARLY));
  check(H5Pset_fill_time(creation, H5D_FILL_TIME_NEVER));
  return Id(H5Dcreate2(file, path.c_str(), type, space, making_parents(), creation, H5P_DEFAULT));
}

void seal(Id dataset, std::uint64_t sum) {
  write_attribute(dataset, "checksum", H5T_NATIVE_UINT64, &sum);
  dataset.close();
}

void add(hid_t file, const Document::Whole& whole) {
  const auto size = static_cast<std::int64_t>(whole.values.size());
  Id dataset = create_dataset(
      file, whole.path, whole.integers ? H5T_STD_I64LE : H5T_IEEE_F64LE,
      whole.columns > 0 ? std::vector{size / whole.columns, whole.columns} : std::vector{size});
  hdf5::write(dataset, 0, whole.values);
  seal(std::move(dataset), checksum(whole.values));
}

void add(hid_t file, const Document::Text& text) {
  Id dataset = create_dataset(file, text.path, H5T_STD_U8LE, {std::ssize(text.text)});
  check(H5Dwrite(dataset, H5T_NATIVE_UINT8, H5S_ALL, H5S_ALL, H5P_DEFAULT, text.text.data()));
  seal(std::move(dataset), text_checksum(text.text));
}

void add(hid_t file, const Document::Streamed& streamed) {
  Id dataset = create_dataset(
      file, streamed.path, streamed.integers ? H5T_STD_I64LE : H5T_IEEE_F64LE,
      streamed.flat ? std::vector{streamed.rows} : std::vector{streamed.rows, streamed.columns});
  std::uint64_t sum = 0;
  std::int64_t first = 0;
  streamed.produce([&](std::span<const double> values) {
    hdf5::write(dataset, first, values);
    sum += checksum(values, first);
    first += std::ssize(values);
  });
  seal(std::move(dataset), sum);
}

}  // namespace

void start_hdf5() {
  H5dont_atexit();
  H5open();
}

std::uint64_t text_checksum(const std::string& text) {
  std::uint64_t sum = 0;
  for (std::size_t i = 0; i < text.size(); ++i) {
    sum += checksum_term(i, static_cast<unsigned char>(text[i]));
  }
  return sum;
}

Id lay_out_file(const std::filesystem::path& path, const Document& document,
                std::span<const std::uint64_t> shared_checksums) {
  Id file(H5Fcreate(path.c_str(), H5F_ACC_TRUNC, H5P_DEFAULT, hdf5::write_access()));
  for (std::size_t i = 0; i < document.shared.size(); ++i) {
    const Document::Shared& shared = document.shared[i];
    std::vector<std::int64_t> shape{shared.share.total};
    if (shared.stacked)
      shape.insert(shape.begin(), static_cast<std::int64_t>(shared.vectors.size()));
    seal(create_dataset(file, shared.path, H5T_IEEE_F64LE, shape), shared_checksums[i]);
  }
  for (const Document::Whole& whole : document.wholes) add(file, whole);
  for (const Document::Text& text : document.texts) add(file, text);
  for (const Document::Streamed& streamed : document.streamed) add(file, streamed);
  AttributeWriter{file, "format_version"}(format_version);
  for (const Document::Attribute& attribute : document.attributes) {
    Id object = open_or_make_group(file, attribute.path);
    std::visit(AttributeWriter{object, attribute.name}, attribute.value);
    object.close();
  }
  return file;
}

}  // namespace diasolve
