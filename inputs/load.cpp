#include "inputs/load.hpp"

#include <exception>
#include <filesystem>

#include "inputs/formats/matrix_market.hpp"
#include "inputs/formats/recognise.hpp"
#include "inputs/shares.hpp"
#include "support/agreement.hpp"

namespace diasolve {
namespace {

/// A chunk's tag is its part. This one follows the last chunk.
constexpr int end_tag = part_count;

/// Keeps our messages apart from the caller's.
struct PrivateComm {
  explicit PrivateComm(MPI_Comm parent) { MPI_Comm_dup(parent, &comm); }
  PrivateComm(const PrivateComm&) = delete;
  PrivateComm& operator=(const PrivateComm&) = delete;
  ~PrivateComm() { MPI_Comm_free(&comm); }

  MPI_Comm comm = MPI_COMM_NULL;
};

void take_results(Contents& contents, Loaded& loaded) {
  contents.flush();
  for (int part = 0; part < part_count; ++part) {
    loaded[part].shape = contents[static_cast<Part>(part)].shape();
  }
}

void deal_chunks(MPI_Comm comm, const Blob& blob, const Request& request, Loaded& loaded) {
  const int ranks = size_of(comm);
  int turn = 0;
  std::exception_ptr failure;
  try {
    Contents contents(request, [&](Part part, Chunk chunk) {
      turn = (turn + 1) % ranks;
      if (turn == 0) return loaded[part].add(std::move(chunk));
      MPI_Send(chunk.data(), static_cast<int>(chunk.size() * sizeof(Entry)), MPI_BYTE, turn, part,
               comm);
    });
    read_any(blob, request, contents);
    take_results(contents, loaded);
  } catch (...) {
    failure = std::current_exception();
  }
  for (int rank = 1; rank < ranks; ++rank) MPI_Send(nullptr, 0, MPI_BYTE, rank, end_tag, comm);
  if (failure) std::rethrow_exception(failure);
}

/// Goes on receiving after memory has run out, since rank 0 would otherwise wait for ever.
void receive_chunks(MPI_Comm comm, Chunk& buffer, Loaded& loaded) {
  bool out_of_memory = false;
  while (true) {
    MPI_Status status;
    MPI_Recv(buffer.data(), chunk_entries * sizeof(Entry), MPI_BYTE, 0, MPI_ANY_TAG, comm, &status);
    if (status.MPI_TAG == end_tag) break;
    if (out_of_memory) continue;
    int bytes = 0;
    MPI_Get_count(&status, MPI_BYTE, &bytes);
    try {
      loaded[status.MPI_TAG].add({buffer.data(), buffer.data() + bytes / sizeof(Entry)});
    } catch (const std::bad_alloc&) {
      out_of_memory = true;
      loaded = {};
    }
  }
  if (out_of_memory) throw std::bad_alloc();
}

Loaded load_through_root(MPI_Comm parent, const Blob& blob, const Request& request) {
  const PrivateComm own(parent);
  const bool root = rank_in(own.comm) == 0;
  Loaded loaded;
  Chunk buffer;
  agree(own.comm, [&] { buffer.resize(root ? 0 : chunk_entries); });
  agree(own.comm, [&] {
    root ? deal_chunks(own.comm, blob, request, loaded) : receive_chunks(own.comm, buffer, loaded);
  });
  for (Pile& pile : loaded) MPI_Bcast(&pile.shape, sizeof(Shape), MPI_BYTE, 0, own.comm);
  return loaded;
}

/// The file's size if every rank sees the same file, else 0: it may be on one node's own disk.
std::int64_t shared_size(MPI_Comm comm, const std::string& path) {
  std::error_code error;
  const auto size = static_cast<std::int64_t>(std::filesystem::file_size(path, error));
  const std::int64_t written =
      std::filesystem::last_write_time(path, error).time_since_epoch().count();
  // The least of a number's complements gives the greatest of the numbers.
  std::array<std::int64_t, 4> least{size, written, ~size, ~written};
  MPI_Allreduce(MPI_IN_PLACE, least.data(), least.size(), MPI_INT64_T, MPI_MIN, comm);
  return least[0] == ~least[2] && least[1] == ~least[3] && size > 0 ? size : 0;
}

MatrixMarketFile::Stretch own_stretch(MPI_Comm comm, const MatrixMarketFile& file,
                                      std::int64_t size) {
  const int rank = rank_in(comm);
  MatrixMarketFile::Stretch stretch = file.body();
  const std::int64_t body_start = std::min(stretch.first, size);
  const auto start_of = [&](int part) {
    return body_start + even_start(size - body_start, part, size_of(comm));
  };
  stretch.last = start_of(rank + 1);
  try {
    if (rank > 0) stretch.first = file.line_start(start_of(rank));
  } catch (const InputError&) {
    // The line is too long. The rank on which it starts says so, and knows its number.
    stretch.first = stretch.last;
  }
  return stretch;
}

/// Collective. Fills in the lines and entries of the ranks before this one.
void count_before(MPI_Comm comm, const MatrixMarketFile& file, MatrixMarketFile::Stretch& stretch) {
  std::array<std::int64_t, 2> own{};
  try {
    const auto tally = file.count(stretch);
    own = {tally.lines, tally.entries};
  } catch (const InputError&) {
    // Reading meets the same fault, and no later rank's message is shown.
    own = {};
  }
  std::array<std::int64_t, 2> before{};
  MPI_Exscan(own.data(), before.data(), own.size(), MPI_INT64_T, MPI_SUM, comm);
  if (rank_in(comm) == 0) return;
  stretch.lines_before += before[0];
  stretch.entries_before = before[1];
}

void add_up(MPI_Comm comm, MatrixMarketFile::Tally& tally) {
  for (std::int64_t* count : {&tally.lines, &tally.entries}) {
    MPI_Allreduce(MPI_IN_PLACE, count, 1, MPI_INT64_T, MPI_SUM, comm);
  }
  for (std::int64_t* line : {&tally.triangles.lower, &tally.triangles.upper}) {
    MPI_Allreduce(MPI_IN_PLACE, line, 1, MPI_INT64_T, MPI_MIN, comm);
  }
}

enum class LineNumbers { any, exact };

Loaded read_parts(MPI_Comm comm, const std::string& path, std::int64_t size, const Request& request,
                  LineNumbers numbers) {
  Loaded loaded;
  Contents contents(request, [&](Part part, Chunk chunk) { loaded[part].add(std::move(chunk)); });
  std::optional<MatrixMarketFile> file;
  agree(comm, [&] { file.emplace(file_blob(path), contents[main_part]); });
  MatrixMarketFile::Stretch stretch = own_stretch(comm, *file, size);
  if (numbers == LineNumbers::exact || file->is_array()) count_before(comm, *file, stretch);
  MatrixMarketFile::Tally tally;
  agree(comm, [&] { tally = file->read(stretch); });
  add_up(comm, tally);
  agree(comm, [&] {
    file->finish(tally);
    take_results(contents, loaded);
  });
  return loaded;
}

}  // namespace

Loaded load(MPI_Comm comm, const std::string& source, Request request) {
  Blob blob;
  std::string divisible_path;
  agree(comm, [&] {
    if (rank_in(comm) != 0) return;
    blob = open_source(source, request);
    if (size_of(comm) > 1 && is_divisible(blob, request)) divisible_path = blob.path;
  });
  broadcast(comm, divisible_path);
  const std::int64_t size = divisible_path.empty() ? 0 : shared_size(comm, divisible_path);
  if (size == 0) return load_through_root(comm, blob, request);
  // Line numbers take a pass of their own, so only a file that is refused pays for them.
  try {
    return read_parts(comm, divisible_path, size, request, LineNumbers::any);
  } catch (const AgreedError&) {
    return read_parts(comm, divisible_path, size, request, LineNumbers::exact);
  }
}

}  // namespace diasolve
