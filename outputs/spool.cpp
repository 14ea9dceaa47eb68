#include "outputs/spool.hpp"

#include <unistd.h>

#include <algorithm>

namespace diasolve {

Spool::Spool(const StoredFile& file, const std::vector<std::string>& datasets)
    : Spool(file.path(), 0) {
  const std::int64_t count = file.shape(datasets.front()).size();
  std::vector<std::int64_t> widths;
  for (const std::string& dataset : datasets) {
    if (!dataset.empty()) file.verify(MPI_COMM_SELF, dataset);
    columns_ +=
        widths.emplace_back(dataset.empty() || count == 0 ? 1 : file.shape(dataset).size() / count);
  }
  for (std::int64_t first = 0; first < count; first += block_rows()) {
    const std::int64_t length = std::min(block_rows(), count - first);
    std::vector<std::vector<double>> blocks;
    for (std::size_t i = 0; i < datasets.size(); ++i) {
      std::vector<double>& block = blocks.emplace_back(length * widths[i]);
      if (!datasets[i].empty() && !block.empty()) file.read(datasets[i], first * widths[i], block);
    }
    for (std::int64_t row = 0; row < length; ++row) {
      for (std::size_t i = 0; i < blocks.size(); ++i) {
        append(std::span(blocks[i]).subspan(row * widths[i], widths[i]));
      }
    }
    spill();
  }
}

std::int64_t Spool::block_rows() const { return divide_up<std::int64_t>(1 << 16, columns_); }

void Spool::spill() {
  if (std::ssize(latest_) < block_rows() * columns_) return;
  if (!file_) {
    const std::filesystem::path name = partial_path(path_.string() + ".spool");
    file_ = std::make_unique<OutputFile>(name, OutputFile::Mode::replace, path_);
    remove_file(name);
  }
  file_->write({reinterpret_cast<const char*>(latest_.data()), latest_.size() * sizeof(double)});
  spilt_rows_ = rows();
  latest_.clear();
}

void Spool::read(const std::function<void(std::span<const double>)>& visit) const {
  std::vector<double> block;
  for (std::int64_t first = 0; first < spilt_rows_; first += block_rows()) {
    block.resize(std::min(block_rows(), spilt_rows_ - first) * columns_);
    const auto bytes = static_cast<ssize_t>(block.size() * sizeof(double));
    const auto offset = static_cast<off_t>(first * columns_ * sizeof(double));
    if (pread(file_->descriptor(), block.data(), bytes, offset) != bytes) {
      throw write_failure(path_, "its rows do not read back from the disk");
    }
    visit(block);
  }
  visit(latest_);
}

Document::Streamed Spool::slice(const std::string& dataset, std::int64_t first,
                                std::int64_t count) const {
  const auto produce = [this, first, count](const Document::Streamed::Sink& sink) {
    read([&](std::span<const double> block) {
      std::vector<double> values;
      for (std::int64_t start = first; start < std::ssize(block); start += columns_) {
        values.insert(values.end(), block.begin() + start, block.begin() + start + count);
      }
      if (!values.empty()) sink(values);
    });
  };
  return {dataset, rows(), count, produce};
}

Document::Streamed Spool::column(const std::string& dataset, std::int64_t which,
                                 bool integers) const {
  Document::Streamed streamed = slice(dataset, which, 1);
  streamed.flat = true;
  streamed.integers = integers;
  return streamed;
}

Document::Streamed Spool::columns_from(const std::string& dataset, std::int64_t first) const {
  return slice(dataset, first, columns_ - first);
}

}  // namespace diasolve
