#include "inputs/formats/bundle.hpp"

#include <algorithm>

#include "inputs/formats/variables.hpp"
#include "inputs/words.hpp"
#include "support/names.hpp"

namespace diasolve {
namespace {

using Members = std::vector<const Member*>;

template <class Test>
Members by_path(const std::vector<Member>& members, Test test) {
  return select(members, [&](const Member& member) { return test(member.path); });
}

std::string_view last_name(std::string_view path) { return path.substr(path.rfind('/') + 1); }

/// A path without the extensions of its format and its compression.
std::string stem(std::string_view path) {
  for (const std::string_view packing : {".gz", ".bz2", ".xz", ".zst"}) {
    if (path.ends_with(packing)) path.remove_suffix(packing.size());
  }
  const std::string_view name = last_name(path);
  return std::string(
      path.substr(0, path.size() - name.size() + std::min(name.rfind('.'), name.size())));
}

/// SuiteSparse's matrix is NAME/NAME.mtx or NAME/NAME.rb.
bool is_named_after_folder(std::string_view path) {
  const std::size_t slash = path.rfind('/');
  return slash != std::string_view::npos &&
         last_name(path.substr(0, slash)) == last_name(stem(path));
}

bool is_prose(std::string_view path) {
  const std::string name = lower_case(last_name(path));
  return name.starts_with("readme") || name.starts_with("licen") || name.ends_with(".md");
}

Members unnamed_candidates(const std::vector<Member>& members, Wanted wanted) {
  const auto is_right_hand_side = [](const std::string& path) {
    return stem(path).ends_with("_b");
  };
  Members usual = wanted == Wanted::matrix ? by_path(members, is_named_after_folder)
                                           : by_path(members, is_right_hand_side);
  if (!usual.empty()) return usual;
  if (members.size() == 1) return {members.data()};
  return by_path(members, [&](const std::string& path) {
    return !is_prose(path) && !is_right_hand_side(path);
  });
}

}  // namespace

BundleChoice choose_member(const std::string& file, const std::vector<Member>& members,
                           const Request& request) {
  const auto with_path = [&](const std::string& wanted) {
    return by_path(members, [&](const std::string& path) { return path == wanted; });
  };
  if (!with_path("[Content_Types].xml").empty() || !with_path("content.xml").empty()) {
    refuse(file, "is a workbook or another office document; save the sheet as CSV");
  }
  const std::size_t colon = request.variable.find(':');
  const std::string name = request.variable.substr(0, colon);
  BundleChoice choice{.variable =
                          colon == std::string::npos ? "" : request.variable.substr(colon + 1)};
  Members chosen = name.empty() ? unnamed_candidates(members, request.wanted) : with_path(name);
  if (chosen.empty() && !name.empty()) {
    chosen = by_path(members, [&](const std::string& path) {
      return last_name(path) == name || last_name(stem(path)) == name;
    });
  }
  if (chosen.empty() && members.size() == 1) {
    chosen = {members.data()};
    choice.variable = request.variable;
  }
  if (chosen.size() != 1) {
    std::vector<std::string> paths(members.size());
    std::transform(members.begin(), members.end(), paths.begin(),
                   [](const Member& member) { return member.path; });
    refuse_with_choices(
        file,
        chosen.empty() && !name.empty() ? "has no member " + excerpt(name) : "holds several files",
        paths);
  }
  choice.member = chosen[0];
  const std::string beside = stem(choice.member->path) + "_b";
  const Members found =
      by_path(members, [&](const std::string& path) { return stem(path) == beside; });
  if (request.wanted == Wanted::matrix && request.right_hand_sides && found.size() == 1)
    choice.right_hand_side = found[0];
  return choice;
}

}  // namespace diasolve
