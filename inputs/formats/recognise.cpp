#include "inputs/formats/recognise.hpp"

#include <fmt/core.h>

#include <filesystem>

#include "inputs/formats/bundle.hpp"
#include "inputs/formats/formats.hpp"
#include "inputs/limits.hpp"
#include "inputs/unpack.hpp"
#include "inputs/words.hpp"

namespace diasolve {
namespace {

constexpr std::size_t head_bytes = 1 << 14;

bool exists(const std::string& path) {
  std::error_code ignored;
  return std::filesystem::exists(path, ignored);
}

void refuse_variable(const Blob& blob, const Request& request) {
  if (request.variable.empty()) return;
  refuse(blob.name,
         "holds a single array, with no name; leave out " + excerpt(":" + request.variable));
}

void read_text(const Blob& blob, std::string_view head, const Request& request,
               Contents& contents) {
  const bool market = is_matrix_market(head);
  if (!market && head.find('\0') != std::string::npos) {
    refuse(blob.name,
           "is in no format that diasolve knows; give Matrix Market, Harwell-Boeing, PETSc binary, "
           "MATLAB, NumPy, SciPy, HDF5, hypre's IJ or CSV, and save text as UTF-8");
  }
  if (!market && request.wanted == Wanted::table && is_peer_record(blob)) {
    refuse_variable(blob, request);
    return read_peer_record(blob, request, contents);
  }
  if (market || is_harwell_boeing(blob)) {
    refuse_variable(blob, request);
    return (market ? read_matrix_market : read_harwell_boeing)(blob, request, contents);
  }
  if (head.starts_with("version https://git-lfs")) {
    refuse(blob.name, "is a Git LFS pointer, not the data; fetch that with 'git lfs pull'");
  }
  if (!read_if_hypre(blob, request, contents)) read_text_table(blob, request, contents);
}

void read_layer(const Blob& blob, const Request& request, int layer, Contents& contents);

void read_archive(const Blob& blob, const Request& request, int layer, Contents& contents) {
  const std::vector<Member> members = members_of(blob);
  if (is_npz(members)) return read_npz(blob.name, members, request, contents);
  const BundleChoice choice = choose_member(blob.name, members, request);
  Request inner = request;
  inner.variable = choice.variable;
  read_layer(choice.member->blob, inner, layer + 1, contents);

  EntrySink& sink = contents[right_hand_side_part];
  if (choice.right_hand_side == nullptr || sink.shape().rows > 0) return;
  const Request vectors{.wanted = Wanted::vectors, .known_rows = contents[main_part].shape().rows};
  Contents stored(vectors, [&](Part, Chunk chunk) { sink.pass_on(std::move(chunk)); });
  read_layer(choice.right_hand_side->blob, vectors, layer + 1, stored);
  stored.flush();
  sink.begin(choice.right_hand_side->blob.name, stored[main_part].shape());
}

void read_layer(const Blob& blob, const Request& request, int layer, Contents& contents) {
  if (layer > limits::packing_layers) {
    refuse(blob.name, fmt::format("is packed past the limit of {} layers; unpack it first",
                                  limits::packing_layers));
  }
  const std::string head = blob.head(head_bytes);
  if (head.empty()) refuse(blob.name, "is empty; give a file that holds numbers");
  if (const auto inner = decompressed(blob, head)) {
    return read_layer(*inner, request, layer + 1, contents);
  }
  if (is_archive(head)) return read_archive(blob, request, layer, contents);
  if (is_petsc_binary(head)) return read_petsc_binary(blob, request, contents);
  if (is_hdf5(head)) return read_hdf5(blob, request, contents);
  if (is_matlab(head)) {
#ifdef DIASOLVE_MATIO
    return read_matlab(blob, request, contents);
#else
    refuse(blob.name,
           "is a MATLAB file of version 5 to 7, and this diasolve was built without matio; "
           "install matio and build again, or save the file with -v7.3");
#endif
  }
  if (is_matlab4(head)) return read_matlab4(blob, request, contents);
  if (!is_npy(head)) return read_text(blob, head, request, contents);
  refuse_variable(blob, request);
  read_npy(blob, request, contents);
}

}  // namespace

Blob open_source(const std::string& source, Request& request) {
  if (std::optional<Blob> parts = hypre_parts(source)) return *parts;
  std::size_t length = source.size();
  while (length != 0 && length != std::string::npos && !exists(source.substr(0, length))) {
    length = source.rfind(':', length - 1);
  }
  if (length != 0 && length < source.size()) request.variable = source.substr(length + 1);
  Blob blob = file_blob(length == 0 ? source : source.substr(0, length));
  if (request.wanted == Wanted::vectors) {
    blob.spare_growth = limits::expansion_per_vector_row * request.known_rows;
  }
  return blob;
}

bool is_divisible(const Blob& blob, const Request& request) {
  // A banner can show through an archive's or a compressor's framing.
  const std::string head = blob.head(head_bytes);
  const bool text = head.find('\0') == std::string::npos && !decompressed(blob, head);
  return text && request.variable.empty() && is_matrix_market(head) && !blob.path.empty();
}

void read_any(const Blob& blob, const Request& request, Contents& contents) {
  read_layer(blob, request, 0, contents);
}

}  // namespace diasolve
