#include "inputs/formats/hdf5.hpp"

#include <hdf5.h>

#include <algorithm>
#include <memory>

#include "inputs/formats/arrays.hpp"
#include "inputs/formats/variables.hpp"
#include "inputs/limits.hpp"
#include "inputs/unpack.hpp"

namespace diasolve {
namespace {

constexpr std::string_view signature = "\x89HDF\r\n\x1a\n";

/// Shares an HDF5 identifier of any kind.
class Handle {
 public:
  explicit Handle(hid_t id)
      : id_(id), closer_(nullptr, [id](void*) {
          if (id >= 0) H5Idec_ref(id);
        }) {}
  operator hid_t() const { return id_; }

 private:
  hid_t id_;
  std::shared_ptr<void> closer_;
};

/// Stops HDF5 from printing its error stack, while it lives.
class Silence {
 public:
  Silence() {
    H5Eget_auto2(H5E_DEFAULT, &printer_, &context_);
    H5Eset_auto2(H5E_DEFAULT, nullptr, nullptr);
  }
  Silence(const Silence&) = delete;
  Silence& operator=(const Silence&) = delete;
  ~Silence() { H5Eset_auto2(H5E_DEFAULT, printer_, context_); }

 private:
  H5E_auto2_t printer_ = nullptr;
  void* context_ = nullptr;
};

/// An attribute of one number; 0 if there is none.
GlobalIndex integer_attribute(hid_t object, const char* name) {
  const Handle attribute(H5Aopen(object, name, H5P_DEFAULT));
  GlobalIndex value = 0;
  if (H5Sget_simple_extent_npoints(Handle(H5Aget_space(attribute))) == 1) {
    H5Aread(attribute, H5T_NATIVE_INT64, &value);
  }
  return value;
}

/// MATLAB's name for an array's type; empty if MATLAB did not write it.
std::string matlab_class(hid_t object) {
  const Handle attribute(H5Aopen(object, "MATLAB_class", H5P_DEFAULT));
  if (attribute < 0) return "";
  const Handle type(H5Tcopy(H5T_C_S1));
  std::array<char, 32> name{};
  H5Tset_size(type, name.size());
  const bool read = H5Sget_simple_extent_npoints(Handle(H5Aget_space(attribute))) == 1 &&
                    H5Aread(attribute, type, name.data()) >= 0;
  return read ? name.data() : "double";
}

/// Whether a dataset takes its numbers from other files. Even asking such a dataset for its size
/// can open them.
bool points_elsewhere(hid_t dataset) {
  const Handle creation(H5Dget_create_plist(dataset));
  return H5Pget_layout(creation) == H5D_VIRTUAL || H5Pget_external_count(creation) != 0;
}

std::vector<GlobalIndex> dimensions_of(hid_t dataset) {
  const Handle space(H5Dget_space(dataset));
  std::array<hsize_t, H5S_MAX_RANK> sides{};
  const int rank = H5Sget_simple_extent_dims(space, sides.data(), nullptr);
  if (rank < 0 || H5Sget_simple_extent_type(space) == H5S_NULL) return {0};
  std::vector<GlobalIndex> dimensions(rank);
  for (int axis = 0; axis < rank; ++axis) {
    dimensions[axis] = static_cast<GlobalIndex>(std::min<hsize_t>(sides[axis], INT64_MAX));
  }
  return dimensions;
}

GlobalIndex size_of_dataset(hid_t dataset) {
  GlobalIndex size = 1;
  for (const GlobalIndex side : dimensions_of(dataset)) size = saturated_product(size, side);
  return size;
}

/// Reads the box of a dataset that holds the numbers from `first` on, in C order: as many whole
/// rows as fit, or else a piece of one. Returns how many it read, or 0 on failure.
std::size_t read_box(hid_t dataset, const std::vector<GlobalIndex>& dimensions, hsize_t first,
                     std::span<double> values) {
  std::vector<hsize_t> start(dimensions.size());
  std::vector<hsize_t> sides(dimensions.size(), 1);
  hsize_t count = 1;
  bool whole_so_far = true;
  for (auto axis = std::ssize(dimensions) - 1; axis >= 0; --axis) {
    const hsize_t side = dimensions[axis];
    start[axis] = first % side;
    first /= side;
    if (whole_so_far) sides[axis] = std::min<hsize_t>(side - start[axis], values.size() / count);
    whole_so_far = whole_so_far && sides[axis] == side;
    count *= sides[axis];
  }
  const Handle in_file(H5Dget_space(dataset));
  if (!dimensions.empty()) {
    H5Sselect_hyperslab(in_file, H5S_SELECT_SET, start.data(), nullptr, sides.data(), nullptr);
  }
  const Handle in_memory(H5Screate_simple(static_cast<int>(sides.size()), sides.data(), nullptr));
  return H5Dread(dataset, H5T_NATIVE_DOUBLE, in_memory, in_file, H5P_DEFAULT, values.data()) < 0
             ? 0
             : count;
}

class Hdf5File {
 public:
  explicit Hdf5File(const Blob& blob) : blob_(blob), file_(open(blob)) {
    if (file_ < 0) {
      refuse(blob.name,
             "cannot be opened as HDF5; it is truncated or damaged, or a program is writing it");
    }
    H5Fget_filesize(file_, &file_bytes_);
  }

  /// A result of ours.
  bool is_result() const { return H5Aexists(file_, "format_version") > 0; }

  std::vector<Variable> variables() const {
    std::vector<Variable> found;
    std::string sparse_group = "/";
    for (const auto& [path, hard] : links()) {
      // MATLAB keeps the contents of cells and objects under names such as #refs#.
      if (path.starts_with('#') || path.starts_with(sparse_group)) continue;
      if (!hard) {
        found.push_back(unreadable_variable(
            path, "is a link, and links are not followed; name the file and dataset it points to"));
        continue;
      }
      const Handle object(H5Oopen(file_, path.c_str(), H5P_DEFAULT));
      if (object < 0) refuse_damaged(blob_.name, "an HDF5 object cannot be opened");
      if (H5Iget_type(object) == H5I_DATASET) {
        found.push_back(dense_variable(path, object));
      } else if (H5Aexists(object, "MATLAB_sparse") > 0) {
        sparse_group = path + "/";
        found.push_back(sparse_variable(path, integer_attribute(object, "MATLAB_sparse")));
      }
    }
    return found;
  }

 private:
  using Links = std::vector<std::pair<std::string, bool>>;

  static Handle open(const Blob& blob) {
    const Handle access(H5Pcreate(H5P_FILE_ACCESS));
    // A compressed chunk that the cache cannot hold is unpacked again for every box read from it.
    H5Pset_cache(access, 0, 10007, 256 * limits::mebibyte, 1);
    H5Pset_file_locking(access, false, true);
    if (!blob.path.empty()) return Handle(H5Fopen(blob.path.c_str(), H5F_ACC_RDONLY, access));
    std::string image = blob.whole();
    H5Pset_fapl_core(access, limits::mebibyte, false);
    H5Pset_file_image(access, image.data(), image.size());
    return Handle(H5Fopen("diasolve: an unpacked file in memory", H5F_ACC_RDONLY, access));
  }

  /// Every link's path, and whether it is a hard one. Only those are followed.
  Links links() const {
    const auto note = [](hid_t, const char* path, const H5L_info_t* link, void* context) noexcept {
      auto& found = *static_cast<Links*>(context);
      found.emplace_back(path, link->type == H5L_TYPE_HARD);
      return found.size() > limits::members ? 1 : 0;
    };
    Links found;
    if (H5Lvisit(file_, H5_INDEX_NAME, H5_ITER_INC, note, &found) < 0) {
      refuse_damaged(blob_.name, "its HDF5 groups cannot be listed");
    }
    check_variable_count(blob_.name, found.size());
    return found;
  }

  /// The dataset at `path`, whose groups are known to be in this file; negative if it is not.
  Handle own_dataset(const std::string& path) const {
    H5L_info_t link{};
    if (H5Lget_info(file_, path.c_str(), &link, H5P_DEFAULT) < 0 || link.type != H5L_TYPE_HARD) {
      return Handle(H5I_INVALID_HID);
    }
    const Handle dataset(H5Dopen2(file_, path.c_str(), H5P_DEFAULT));
    return dataset < 0 || points_elsewhere(dataset) ? Handle(H5I_INVALID_HID) : dataset;
  }

  static bool is_complex(hid_t dataset) {
    const Handle type(H5Dget_type(dataset));
    const auto has = [&](const char* member) { return H5Tget_member_index(type, member) >= 0; };
#if H5_VERSION_GE(2, 0, 0)
    if (H5Tget_class(type) == H5T_COMPLEX) return true;
#endif
    return (has("r") && has("i")) || has("imag") || integer_attribute(dataset, "complex") != 0;
  }

  /// A missing dataset gives no numbers.
  Numbers numbers(const std::string& name, const Handle& dataset) const {
    if (is_complex(dataset)) refuse_complex(name);
    const GlobalIndex size = size_of_dataset(dataset);
    // Parts of a dataset that were never written take no room, and read as zeros.
    check_growth(name, saturated_product(size, static_cast<GlobalIndex>(sizeof(float))),
                 static_cast<std::int64_t>(file_bytes_), blob_.spare_growth);
    const auto supply = [=, dimensions = dimensions_of(dataset),
                         done = GlobalIndex{0}](std::span<double> values) mutable -> std::size_t {
      if (done == size) return 0;
      const std::size_t count = read_box(dataset, dimensions, done, values);
      if (count == 0) {
        refuse(name,
               "HDF5 cannot read it: the file is damaged, or uses a compression that this "
               "HDF5 lacks; save it again, plain or with gzip");
      }
      done += static_cast<GlobalIndex>(count);
      return count;
    };
    return {name, static_cast<std::size_t>(std::clamp<GlobalIndex>(size, 1, 1 << 20)), supply};
  }

  Variable dense_variable(const std::string& path, hid_t dataset) const {
    if (points_elsewhere(dataset)) {
      return unreadable_variable(
          path,
          "keeps its numbers in other files, which are not followed; copy them into this one");
    }
    const H5T_class_t kind = H5Tget_class(Handle(H5Dget_type(dataset)));
    const std::string matlab = matlab_class(dataset);
    if ((kind != H5T_INTEGER && kind != H5T_FLOAT && !is_complex(dataset)) || matlab == "char" ||
        H5Aexists(dataset, "MATLAB_empty") > 0 || H5Aexists(dataset, "MATLAB_object_decode") > 0) {
      return non_numeric_variable(path);
    }
    Shape shape = plane_of(dimensions_of(dataset));
    if (shape.rows < 0) return many_dimensional_variable(path);
    // MATLAB stores columns, and lists the dimensions backwards.
    const Order order = matlab.empty() ? Order::by_rows : Order::by_columns;
    if (!matlab.empty()) std::swap(shape.rows, shape.columns);
    shape.vector_per_row = is_result();
    return {path, shape, [=, this](const std::string& name, EntrySink& sink) {
              sink.begin(name,
                         {shape.rows, shape.columns, saturated_product(shape.rows, shape.columns)});
              read_dense(name, shape, order, numbers(name, own_dataset(path)), sink);
            }};
  }

  /// A matrix of zeros has pointers alone.
  Variable sparse_variable(const std::string& path, GlobalIndex rows) const {
    const Shape shape{.rows = rows,
                      .columns = size_of_dataset(own_dataset(path + "/jc")) - 1,
                      .stored = size_of_dataset(own_dataset(path + "/data"))};
    return {path, shape, [=, this](const std::string& name, EntrySink& sink) {
              const auto part = [&](const char* end) {
                return numbers(name, own_dataset(path + end));
              };
              read_compressed(name, shape, Order::by_columns, part("/jc"), part("/ir"),
                              part("/data"), sink);
            }};
  }

  const Blob& blob_;
  Handle file_;
  hsize_t file_bytes_ = 0;
};

}  // namespace

bool is_hdf5(std::string_view head) {
  // A user block, such as MATLAB's header, puts the signature at 512, 1024, and so on.
  for (std::size_t start = 0; start < head.size(); start = std::max<std::size_t>(512, 2 * start)) {
    if (head.substr(start).starts_with(signature)) return true;
  }
  return false;
}

void read_hdf5(const Blob& blob, const Request& request, Contents& contents) {
  const Silence silence;
  const Hdf5File file(blob);
  const std::vector<Variable> variables = file.variables();
  Request choice = request;
  if (choice.variable.empty() && request.wanted == Wanted::vectors && file.is_result()) {
    for (const Variable& variable : variables) {
      if (variable.name == "x" || (variable.name == "y" && choice.variable.empty())) {
        choice.variable = variable.name;
      }
    }
  }
  read_variable(blob.name, variables, choice, contents);
}

}  // namespace diasolve
