#include "support/hdf5.hpp"

#include <algorithm>
#include <filesystem>
#include <map>
#include <numeric>
#include <set>

#include "inputs/formats/arrays.hpp"
#include "inputs/formats/formats.hpp"
#include "inputs/formats/variables.hpp"
#include "inputs/limits.hpp"
#include "inputs/words.hpp"

namespace diasolve {
namespace {

using hdf5::check;
using hdf5::Id;

/// MATLAB's and Octave's names for types, which are short strings.
using TypeName = std::array<char, 32>;

Id type_name_type() {
  Id type(H5Tcopy(H5T_C_S1));
  check(H5Tset_size(type, sizeof(TypeName)));
  return type;
}

bool has(hid_t object, const char* attribute) { return H5Aexists(object, attribute) > 0; }

/// Whether a dataset takes its numbers from other files. Even asking such a dataset for its size
/// can open them.
bool points_elsewhere(hid_t dataset) {
  const Id creation(H5Dget_create_plist(dataset));
  return H5Pget_layout(creation) == H5D_VIRTUAL || H5Pget_external_count(creation) != 0;
}

bool is_complex(hid_t dataset) {
  const Id type(H5Dget_type(dataset));
  const auto has_part = [&](const char* part) { return H5Tget_member_index(type, part) >= 0; };
#if H5_VERSION_GE(2, 0, 0)
  if (H5Tget_class(type) == H5T_COMPLEX) return true;
#endif
  return (has_part("r") && has_part("i")) || has_part("imag") ||
         (has(dataset, "complex") && hdf5::attribute<int>(dataset, "complex", H5T_NATIVE_INT) != 0);
}

bool is_numeric(hid_t dataset) {
  for (const char* mark : {"MATLAB_empty", "MATLAB_object_decode", "OCTAVE_EMPTY_MATRIX"}) {
    if (has(dataset, mark)) return false;
  }
  if (has(dataset, "MATLAB_class")) {
    const auto name = hdf5::attribute<TypeName>(dataset, "MATLAB_class", type_name_type());
    if (std::string_view(name.data()) == "char") return false;
  }
  const H5T_class_t kind = H5Tget_class(Id(H5Dget_type(dataset)));
  return kind == H5T_INTEGER || kind == H5T_FLOAT || is_complex(dataset);
}

Id open_file(const Blob& blob) {
  const Id access = hdf5::read_access();
  // A compressed chunk that the cache cannot hold is unpacked again for every box read from it.
  check(H5Pset_cache(access, 0, 10007, 256 * limits::mebibyte, 1));
  if (!blob.path.empty()) return Id(H5Fopen(blob.path.c_str(), H5F_ACC_RDONLY, access));
  std::string image = blob.whole();
  check(H5Pset_fapl_core(access, limits::mebibyte, false));
  check(H5Pset_file_image(access, image.data(), image.size()));
  return Id(H5Fopen("diasolve: an unpacked file in memory", H5F_ACC_RDONLY, access));
}

class Hdf5File {
 public:
  explicit Hdf5File(const Blob& blob) : blob_(blob), file_(open_file(blob)) {
    const auto note = [](hid_t, const char* path, const H5L_info_t* link, void* context) noexcept {
      auto& links = *static_cast<Links*>(context);
      links.emplace(path, link->type == H5L_TYPE_HARD);
      return links.size() > limits::members ? 1 : 0;
    };
    check(H5Lvisit(file_, H5_INDEX_NAME, H5_ITER_INC, note, &links_));
    check_variable_count(blob.name, links_.size());
    check(H5Fget_filesize(file_, &file_bytes_));
  }

  bool is_result() const { return has(file_, "format_version"); }
  bool holds(const std::string& path) const { return links_.contains(path); }

  std::vector<Variable> variables() const {
    std::vector<Variable> found;
    std::set<std::string> groups;  // variables that are groups, and all within them
    for (const auto& [path, hard] : links_) {
      const bool is_part = groups.contains(std::filesystem::path(path).parent_path());
      if (is_part) groups.insert(path);
      // MATLAB keeps the contents of cells and objects under names such as #refs#.
      if (path.starts_with('#') || (is_part && !holds(path + "/value"))) continue;
      if (!hard) {
        found.push_back(unreadable_variable(
            path, "is a link, and links are not followed; name the file and dataset it points to"));
        continue;
      }
      const Id object(H5Oopen(file_, path.c_str(), H5P_DEFAULT));
      if (H5Iget_type(object) == H5I_DATASET) {
        found.push_back(dense_variable(path, path, has(object, "MATLAB_class")));
      } else if (has(object, "MATLAB_sparse")) {
        groups.insert(path);
        const auto rows = hdf5::attribute<GlobalIndex>(object, "MATLAB_sparse", H5T_NATIVE_INT64);
        found.push_back(sparse_variable(path, rows, path + "/jc", path + "/ir", path + "/data"));
      } else if (has(object, "OCTAVE_NEW_FORMAT")) {
        groups.insert(path);
        found.push_back(octave_variable(path));
      }
    }
    return found;
  }

 private:
  /// Every link's path, and whether it is a hard one. Only those are followed.
  using Links = std::map<std::string, bool>;

  Id open(const std::string& path) const {
    if (!holds(path) || !links_.at(path)) throw hdf5::Failure(path + " is missing, or is a link");
    return Id(H5Dopen2(file_, path.c_str(), H5P_DEFAULT));
  }

  GlobalIndex size_of(const std::string& path) const {
    if (!holds(path)) return 0;
    const Id dataset = open(path);
    if (points_elsewhere(dataset)) throw hdf5::Failure(path + " lies in other files");
    const std::vector<GlobalIndex> sides = hdf5::dimensions_of(dataset);
    return std::accumulate(sides.begin(), sides.end(), GlobalIndex{1}, saturated_product);
  }

  /// A missing dataset gives no numbers, as in a matrix of zeros.
  Numbers numbers(const std::string& name, const std::string& path) const {
    const GlobalIndex size = size_of(path);
    const auto dataset = std::make_shared<Id>(size == 0 ? Id() : open(path));
    if (size > 0 && is_complex(*dataset)) refuse_complex(name);
    // Parts of a dataset that were never written take no room, and read as zeros.
    check_growth(name, saturated_product(size, static_cast<GlobalIndex>(sizeof(float))),
                 static_cast<std::int64_t>(file_bytes_), blob_.spare_growth);
    const auto supply = [=, done = GlobalIndex{0}](std::span<double> values) mutable {
      values = values.first(std::min(size - done, std::ssize(values)));
      if (!values.empty()) hdf5::read(*dataset, done, values);
      done += std::ssize(values);
      return values.size();
    };
    return {name, static_cast<std::size_t>(std::clamp<GlobalIndex>(size, 1, 1 << 20)), supply};
  }

  /// MATLAB and Octave store columns, and list the dimensions backwards.
  Variable dense_variable(const std::string& name, const std::string& path, bool columns) const {
    const Id dataset = open(path);
    if (points_elsewhere(dataset)) {
      return unreadable_variable(
          name,
          "keeps its numbers in other files, which are not followed; copy them into this one");
    }
    if (!is_numeric(dataset)) return non_numeric_variable(name);
    Shape shape = plane_of(hdf5::dimensions_of(dataset));
    if (shape.rows < 0) return many_dimensional_variable(name);
    if (columns) std::swap(shape.rows, shape.columns);
    shape.vector_per_row = is_result();
    return {name, shape, [=, this](const std::string& full_name, EntrySink& sink) {
              sink.begin(full_name,
                         {shape.rows, shape.columns, saturated_product(shape.rows, shape.columns)});
              read_dense(full_name, shape, columns ? Order::by_columns : Order::by_rows,
                         numbers(full_name, path), sink);
            }};
  }

  Variable sparse_variable(const std::string& name, GlobalIndex rows, const std::string& starts,
                           const std::string& indices, const std::string& values) const {
    const Shape shape{.rows = rows, .columns = size_of(starts) - 1, .stored = size_of(values)};
    return {name, shape, [=, this](const std::string& full_name, EntrySink& sink) {
              read_compressed(full_name, shape, Order::by_columns, numbers(full_name, starts),
                              numbers(full_name, indices), numbers(full_name, values), sink);
            }};
  }

  /// A group that holds `type` and `value`. A struct's value holds more such groups.
  Variable octave_variable(const std::string& path) const {
    std::string name = path;
    for (std::size_t at = 0; (at = name.find("/value/", at)) != std::string::npos; ++at) {
      name.erase(at, std::string_view("/value").size());
    }
    TypeName letters{};
    if (size_of(path + "/type") != 1) return non_numeric_variable(name);
    check(H5Dread(open(path + "/type"), type_name_type(), H5S_ALL, H5S_ALL, H5P_DEFAULT, &letters));
    const std::string_view type = letters.data();
    const std::string value = path + "/value";
    if (holds(value + "/cidx")) {
      return sparse_variable(name, numbers(name, value + "/nr").next_index(), value + "/cidx",
                             value + "/ridx", value + "/data");
    }
    const bool numeric = type.ends_with("matrix") || type.ends_with("scalar");
    return numeric ? dense_variable(name, value, true) : non_numeric_variable(name);
  }

  const Blob& blob_;
  Id file_;
  Links links_;
  hsize_t file_bytes_ = 0;
};

}  // namespace

bool is_hdf5(std::string_view head) {
  // A user block, such as MATLAB's header, puts the signature at 512, 1024, and so on.
  for (std::size_t start = 0; start < head.size(); start = std::max<std::size_t>(512, 2 * start)) {
    if (head.substr(start).starts_with("\x89HDF\r\n\x1a\n")) return true;
  }
  return false;
}

void read_hdf5(const Blob& blob, const Request& request, Contents& contents) try {
  const Hdf5File file(blob);
  Request choice = request;
  if (choice.variable.empty() && request.wanted == Wanted::vectors && file.is_result()) {
    choice.variable = std::string(file.holds("x") ? "x" : "y");
  }
  read_variable(blob.name, file.variables(), choice, contents);
} catch (const hdf5::Failure& failure) {
  refuse(blob.name, "HDF5 cannot read it (" + printable(failure.what()) +
                        "); it is truncated or damaged, is still being written, or uses a "
                        "compression other than gzip");
}

}  // namespace diasolve
