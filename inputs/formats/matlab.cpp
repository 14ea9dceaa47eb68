#include <matio.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <memory>

#include "inputs/formats/arrays.hpp"
#include "inputs/formats/formats.hpp"
#include "inputs/formats/variables.hpp"
#include "inputs/words.hpp"

namespace diasolve {
namespace {

using OwnedArray = std::unique_ptr<matvar_t, void (*)(matvar_t*)>;

/// matio reports failures to one function for the whole process, and then often carries on.
std::string& last_failure() {
  static std::string message;
  return message;
}

void note_failure(int level, char* message) {
  if (level <= (MATIO_LOG_LEVEL_CRITICAL)) last_failure() = message;
}

/// matio opens only paths, so what was unpacked gets one that leads to memory.
class NamedBytes {
 public:
  explicit NamedBytes(const Blob& blob) : path_(blob.path) {
    if (!path_.empty()) return;
    const std::string bytes = blob.whole();
    memory_.reset(fdopen(memfd_create("diasolve", MFD_CLOEXEC), "w"));
    if (!memory_ || std::fwrite(bytes.data(), 1, bytes.size(), memory_.get()) != bytes.size() ||
        std::fflush(memory_.get()) != 0) {
      throw std::bad_alloc();
    }
    path_ = "/proc/self/fd/" + std::to_string(fileno(memory_.get()));
  }

  const char* path() const { return path_.c_str(); }

 private:
  std::string path_;
  std::unique_ptr<std::FILE, int (*)(std::FILE*)> memory_{nullptr, std::fclose};
};

NumberType number_type(const matvar_t& array) {
  const int bytes = static_cast<int>(Mat_SizeOf(array.data_type));
  switch (array.data_type) {
    case MAT_T_DOUBLE:
    case MAT_T_SINGLE:
      return {'f', bytes};
    case MAT_T_INT8:
    case MAT_T_INT16:
    case MAT_T_INT32:
    case MAT_T_INT64:
      return {'i', bytes};
    default:
      return {'u', bytes};
  }
}

Numbers numbers_at(const std::string& name, const void* data, std::size_t count,
                   const NumberType& type) {
  if (data == nullptr || !type.is_supported()) count = 0;
  const auto supply = [=, done = std::size_t{0}](std::span<double> values) mutable {
    values = values.first(std::min(values.size(), count - done));
    for (double& value : values) {
      value = type.decode(static_cast<const char*>(data) + done++ * type.bytes);
    }
    return values.size();
  };
  return {name, 1024, supply};
}

Shape shape_of(const matvar_t& array) {
  if (array.dims == nullptr) return {};
  return plane_of(std::vector<GlobalIndex>(array.dims, array.dims + array.rank));
}

void read_array(const std::string& name, const matvar_t& array, EntrySink& sink) {
  if (array.isComplex != 0) refuse_complex(name);
  const NumberType type = number_type(array);
  Shape shape = shape_of(array);
  if (array.class_type != MAT_C_SPARSE) {
    const std::size_t count = array.nbytes / std::max(type.bytes, 1);
    return read_dense(name, shape, Order::by_columns, numbers_at(name, array.data, count, type),
                      sink);
  }
  if (array.data == nullptr) refuse_damaged(name, "the sparse matrix has no data");
  const auto& sparse = *static_cast<const mat_sparse_t*>(array.data);
  const NumberType index{'u', sizeof(*sparse.ir)};
  shape.stored = sparse.ndata;
  read_compressed(name, shape, Order::by_columns, numbers_at(name, sparse.jc, sparse.njc, index),
                  numbers_at(name, sparse.ir, sparse.nir, index),
                  numbers_at(name, sparse.data, sparse.ndata, type), sink);
}

class MatlabFile {
 public:
  explicit MatlabFile(const Blob& blob) : bytes_(blob) {
    Mat_LogInitFunc("diasolve", note_failure);
    file_.reset(Mat_Open(bytes_.path(), MAT_ACC_RDONLY));
    if (!file_) refuse_damaged(blob.name, "matio cannot open it");
    while (const OwnedArray array{Mat_VarReadNextInfo(file_.get()), Mat_VarFree}) {
      // MATLAB keeps the contents of objects in a variable without a name.
      if (array->name != nullptr && *array->name != '\0') list(*array, {array->name});
      check_variable_count(blob.name, variables_.size());
    }
  }

  const std::vector<Variable>& variables() const { return variables_; }

 private:
  /// A variable's name, and the fields that lead from it to an array.
  using Path = std::vector<std::string>;

  void list(matvar_t& array, const Path& path) {
    const Shape shape = shape_of(array);
    if (array.class_type == MAT_C_STRUCT && shape.rows == 1 && shape.columns == 1) {
      return list_fields(array, path);
    }
    std::string name = path.front();
    for (std::size_t level = 1; level < path.size(); ++level) name += "." + path[level];
    if (array.class_type < MAT_C_SPARSE || array.class_type > MAT_C_UINT64) {
      variables_.push_back(non_numeric_variable(name));
    } else if (shape.rows < 0) {
      variables_.push_back(many_dimensional_variable(name));
    } else {
      variables_.push_back({name, shape, reader(path)});
    }
  }

  void list_fields(matvar_t& record, Path path) {
    char* const* names = Mat_VarGetStructFieldnames(&record);
    if (names == nullptr || record.data == nullptr) return;
    path.emplace_back();
    for (unsigned place = 0; place < Mat_VarGetNumberOfFields(&record); ++place) {
      matvar_t* field = Mat_VarGetStructFieldByIndex(&record, place, 0);
      if (field == nullptr || names[place] == nullptr) continue;
      path.back() = names[place];
      list(*field, path);
    }
  }

  std::function<void(const std::string&, EntrySink&)> reader(const Path& path) {
    return [this, path](const std::string& name, EntrySink& sink) {
      read_array(name, fetch(name, path), sink);
    };
  }

  /// Reads a variable whole, and keeps it for the next of its fields.
  const matvar_t& fetch(const std::string& name, const Path& path) {
    if (!held_ || held_->name != path.front()) {
      held_.reset();
      held_.reset(Mat_VarReadInfo(file_.get(), path.front().c_str()));
      last_failure().clear();
      if (held_ && Mat_VarReadDataAll(file_.get(), held_.get()) != 0) held_.reset();
    }
    matvar_t* array = held_.get();
    for (std::size_t level = 1; level < path.size() && array != nullptr; ++level) {
      array = Mat_VarGetStructFieldByName(array, path[level].c_str(), 0);
    }
    if (array == nullptr) {
      refuse(name, "matio cannot read it (" + printable(last_failure()) +
                       "); if the file is sound, save this array by itself, or with -v7.3");
    }
    return *array;
  }

  NamedBytes bytes_;
  std::unique_ptr<mat_t, int (*)(mat_t*)> file_{nullptr, Mat_Close};
  OwnedArray held_{nullptr, Mat_VarFree};
  std::vector<Variable> variables_;
};

}  // namespace

void read_matlab(const Blob& blob, const Request& request, Contents& contents) {
  check_matlab_framing(blob);
  MatlabFile file(blob);
  read_variable(blob.name, file.variables(), request, contents);
}

}  // namespace diasolve
