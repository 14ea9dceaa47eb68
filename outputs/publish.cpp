#include <algorithm>
#include <array>
#include <cstring>
#include <optional>

#include "outputs/document.hpp"
#include "outputs/file_layout.hpp"
#include "outputs/files.hpp"
#include "support/agreement.hpp"
#include "support/checksum.hpp"

namespace diasolve {
namespace {

namespace fs = std::filesystem;
using hdf5::check;
using hdf5::for_each_chunk;
using hdf5::Id;

/// Calls visit(first, values) for each bounded chunk of this rank's part of a dataset.
template <class Visit>
void for_each_own_chunk(const Document::Shared& shared, Visit visit) {
  GlobalIndex start = shared.share.first;
  for (const std::span<const double> values : shared.vectors) {
    for_each_chunk(std::ssize(values), [&](std::int64_t offset, std::size_t length) {
      visit(start + offset, values.subspan(offset, length));
    });
    start += shared.share.total;
  }
}

class Publisher {
 public:
  Publisher(MPI_Comm comm, const Document& document, const fs::path& path)
      : comm_(comm), first_rank_(rank_in(comm) == 0), document_(document), path_(path) {}

  void write_serially() {
    lay_out();
    for (const Document::Shared& shared : document_.shared) {
      first_rank_ ? receive(shared) : send(shared);
    }
    if (first_rank_) attempt([&] { file_.close(); });
    if (first_rank_) attempt([&] { open_partial().sync(); });
    settle();
  }

  /// MPI-IO can hang or stay silent when a write fails. So the first rank makes the file and takes
  /// its space alone, and every rank reads back what it wrote.
  void write_collectively() {
    lay_out();
    if (first_rank_) attempt([&] { file_.close(); });
    if (first_rank_) attempt([&] { open_partial().reserve(); });
    settle();
    attempt([&] {
      const Id access = hdf5::write_access();
      check(H5Pset_fapl_mpio(access, comm_, MPI_INFO_NULL));
      file_ = Id(H5Fopen(partial_.c_str(), H5F_ACC_RDWR, access));
    });
    settle();
    for_each_own_part(hdf5::write);
    regardless([&] { file_.close(); });
    attempt([&] { open_partial().sync(); });
    settle();
    read_back();
  }

  void rename(const std::function<void(FileChanges&)>& before) {
    if (first_rank_) {
      attempt([&] {
        FileChanges changes;
        before(changes);
        changes.move(partial_, path_);
        changes.apply();
      });
    }
    settle();
  }

 private:
  /// Runs `step`, and keeps the first failure for `settle`: the ranks must stay in step.
  template <class Step>
  void regardless(Step step) {
    try {
      step();
    } catch (const hdf5::Failure& failure) {
      if (!failure_) failure_ = write_failure(path_, failure.what());
    } catch (const Error& error) {
      if (!failure_) failure_ = error;
    }
  }

  template <class Step>
  void attempt(Step step) {
    if (!failure_) regardless(step);
  }

  void settle() {
    try {
      agree(comm_, [&] {
        if (failure_) throw Error(*failure_);
      });
    } catch (const AgreedError&) {
      if (first_rank_) remove_file(partial_);
      throw;
    }
  }

  OutputFile open_partial() const { return {partial_, OutputFile::Mode::keep, path_}; }

  void lay_out() {
    std::vector<std::uint64_t> sums;
    for (const Document::Shared& shared : document_.shared) {
      std::uint64_t& sum = sums.emplace_back();
      for_each_own_chunk(shared, [&](GlobalIndex first, std::span<const double> values) {
        sum += checksum(values, first);
      });
    }
    MPI_Allreduce(MPI_IN_PLACE, sums.data(), static_cast<int>(sums.size()), MPI_UINT64_T, MPI_SUM,
                  comm_);
    if (!first_rank_) return;
    // Someone may hold a dead job's partial file open.
    remove_file(partial_);
    attempt([&] { file_ = lay_out_file(partial_, document_, sums); });
  }

  void send(const Document::Shared& shared) {
    const std::array range{shared.share.first, shared.share.last};
    MPI_Send(range.data(), 2, MPI_INT64_T, 0, 0, comm_);
    for_each_own_chunk(shared, [&](GlobalIndex, std::span<const double> values) {
      MPI_Ssend(values.data(), static_cast<int>(values.size()), MPI_DOUBLE, 0, 0, comm_);
    });
  }

  void receive(const Document::Shared& shared) {
    Id dataset;
    attempt([&] { dataset = Id(H5Dopen2(file_, shared.path.c_str(), H5P_DEFAULT)); });
    const auto write = [&](GlobalIndex first, std::span<const double> values) {
      attempt([&] { hdf5::write(dataset, first, values); });
    };
    for_each_own_chunk(shared, write);
    std::vector<double> chunk;
    for (int rank = 1; rank < size_of(comm_); ++rank) {
      std::array<GlobalIndex, 2> range{};
      MPI_Recv(range.data(), 2, MPI_INT64_T, rank, 0, comm_, MPI_STATUS_IGNORE);
      for (std::int64_t row = 0; row < std::ssize(shared.vectors); ++row) {
        for_each_chunk(range[1] - range[0], [&](std::int64_t offset, std::size_t length) {
          chunk.resize(length);
          MPI_Recv(chunk.data(), static_cast<int>(length), MPI_DOUBLE, rank, 0, comm_,
                   MPI_STATUS_IGNORE);
          write(row * shared.share.total + range[0] + offset, chunk);
        });
      }
    }
    attempt([&] { dataset.close(); });
  }

  /// Calls visit(dataset, first, values) for this rank's chunks of every shared dataset.
  template <class Visit>
  void for_each_own_part(Visit visit) {
    for (const Document::Shared& shared : document_.shared) {
      regardless([&] {
        const Id dataset(H5Dopen2(file_, shared.path.c_str(), H5P_DEFAULT));
        for_each_own_chunk(shared, std::bind_front(visit, hid_t{dataset}));
      });
    }
  }

  void read_back() {
    attempt([&] { file_ = Id(H5Fopen(partial_.c_str(), H5F_ACC_RDONLY, hdf5::read_access())); });
    for_each_own_part([](hid_t dataset, GlobalIndex first, std::span<const double> values) {
      std::vector<double> found(values.size());
      hdf5::read(dataset, first, found);
      if (std::memcmp(found.data(), values.data(), values.size_bytes()) != 0) {
        throw hdf5::Failure("it does not read back as written");
      }
    });
    file_ = Id();
    settle();
  }

  MPI_Comm comm_;
  bool first_rank_;
  const Document& document_;
  const fs::path& path_;
  const fs::path partial_ = partial_path(path_);
  Id file_;
  std::optional<Error> failure_;
};

}  // namespace

void publish(MPI_Comm comm, const Document& document, const fs::path& path, IoMode mode,
             const fs::path& keep_as) {
  publish(comm, document, path, mode, [&](FileChanges& changes) {
    if (!keep_as.empty() && file_exists(path)) changes.move(path, keep_as);
  });
}

void publish(MPI_Comm comm, const Document& document, const fs::path& path, IoMode mode,
             const std::function<void(FileChanges&)>& before) {
  Publisher publisher(comm, document, path);
  mode == IoMode::serial ? publisher.write_serially() : publisher.write_collectively();
  publisher.rename(before);
}

}  // namespace diasolve
