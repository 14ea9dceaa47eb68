#include "outputs/xdmf.hpp"

#include <fmt/format.h>

#include <numeric>

namespace diasolve {
namespace {

std::string escaped(const std::string& text, std::string_view letters, const char* form) {
  std::string safe;
  for (const char letter : text) {
    const bool plain = letters.find(letter) == std::string_view::npos;
    safe += plain ? std::string(1, letter) : fmt::format(fmt::runtime(form), int{letter});
  }
  return safe;
}

/// Writes the frames of one result.
class Frames {
 public:
  Frames(const StoredFile& result, const std::string& name)
      : result_(result),
        file_(escaped(name_in_xdmf(name), "&<>", "&#{};")),
        unknowns_(result.shape("/x").columns) {
    result.has("/grid") ? lay_out_grid() : lay_out_nodes();
  }

  /// Shows a dataset of one vector, or one row of a stack of them.
  std::string frame(double time, const std::string& dataset, std::int64_t row = -1) const {
    const std::string peaks = result_.has("/peak") ? field("peak", stored(shape_, "/peak")) : "";
    return fmt::format(R"(      <Grid Name="state" GridType="Uniform">
        <Time Value="{}"/>
{}{}{}      </Grid>
)",
                       time, mesh_,
                       field("x", row < 0 ? stored(shape_, dataset) : row_of(dataset, row)), peaks);
  }

 private:
  void lay_out_grid() {
    const auto side = [&](const char* axis) {
      return static_cast<std::int64_t>(result_.attribute("/grid", axis));
    };
    shape_ = fmt::format("{} {} {}", side("nz"), side("ny"), side("nx"));
    mesh_ = fmt::format(R"(        <Topology TopologyType="3DCoRectMesh" Dimensions="{0}"/>
        <Geometry GeometryType="ORIGIN_DXDYDZ">
          <DataItem Format="XML" NumberType="Float" Precision="8" Dimensions="3">{1} {1} {1}</DataItem>
          <DataItem Format="XML" NumberType="Float" Precision="8" Dimensions="3">{1} {1} {1}</DataItem>
        </Geometry>
)",
                        shape_, result_.attribute("/grid", "spacing"));
  }

  void lay_out_nodes() {
    const auto [nodes, dimensions] = result_.shape("/coordinates");
    const std::int64_t each = unknowns_ / nodes;
    kind_ = each == 1 ? "Scalar" : each == 3 ? "Vector" : "Matrix";
    shape_ = each == 1 ? std::to_string(nodes) : fmt::format("{} {}", nodes, each);
    mesh_ = fmt::format(
        R"(        <Topology TopologyType="Polyvertex" NumberOfElements="{0}" NodesPerElement="1">
          <DataItem Format="HDF" NumberType="Int" Precision="8" Dimensions="{0}">{1}:/nodes</DataItem>
        </Topology>
        <Geometry GeometryType="{2}">
          {3}
        </Geometry>
)",
        nodes, file_, dimensions == 2 ? "XY" : "XYZ",
        stored(fmt::format("{} {}", nodes, dimensions), "/coordinates"));
  }

  std::string field(const char* name, const std::string& values) const {
    return fmt::format(R"(        <Attribute Name="{}" AttributeType="{}" Center="Node">
          {}
        </Attribute>
)",
                       name, kind_, values);
  }

  std::string stored(const std::string& shape, const std::string& content,
                     const char* more = "") const {
    return fmt::format(
        R"(<DataItem{} Format="HDF" NumberType="Float" Precision="8" Dimensions="{}">{}:{}</DataItem>)",
        more, shape, file_, content);
  }

  /// ParaView's two readers pick a row in different ways, and each ignores the other's. Xdmf3 takes
  /// the text after the bar. Xdmf2 takes the items within, which only it finds by the word Type.
  std::string row_of(const std::string& dataset, std::int64_t row) const {
    const std::string all = fmt::format("{} {}", result_.shape(dataset).rows, unknowns_);
    return stored(
        shape_,
        fmt::format(
            R"({4}|{0} 0:1 1:1 {1}:{2}<DataItem Format="XML" NumberType="Int" Precision="8" Dimensions="3 2">{0} 0 1 1 1 {1}</DataItem>{3})",
            row, unknowns_, all, stored(all, dataset), dataset),
        R"( Type="HyperSlab")");
  }

  const StoredFile& result_;
  std::string file_;
  std::int64_t unknowns_;
  std::string shape_;  // of a vector, as the mesh sees it
  std::string kind_ = "Scalar";
  std::string mesh_;
};

}  // namespace

void add_grid(Document& result, const std::array<std::int64_t, 3>& sides, double spacing) {
  result.attributes.insert(result.attributes.end(), {{"/grid", "nx", sides[0]},
                                                     {"/grid", "ny", sides[1]},
                                                     {"/grid", "nz", sides[2]},
                                                     {"/grid", "spacing", spacing}});
}

void add_nodes(Document& result, std::vector<double> coordinates, std::int64_t dimensions) {
  std::vector<double> numbers(coordinates.size() / dimensions);
  std::iota(numbers.begin(), numbers.end(), 0);
  result.wholes.push_back({"/coordinates", std::move(coordinates), dimensions});
  result.wholes.push_back({.path = "/nodes", .values = std::move(numbers), .integers = true});
}

bool has_geometry(const StoredFile& result) {
  return result.has("/grid") || result.has("/coordinates");
}

std::string name_in_xdmf(const std::string& name) {
  const bool fits = name.find_first_of(":|") == std::string::npos && !name.starts_with(' ');
  return fits ? name : escaped(name, ":| %", "%{:X}") + ".link";
}

std::string describe_in_xdmf(const StoredFile& result, const std::string& name) {
  const Frames frames(result, name);
  std::string text = R"(<?xml version="1.0" encoding="UTF-8"?>
<Xdmf Version="2.0">
  <Domain>
    <Grid Name="run" GridType="Collection" CollectionType="Temporal">
)";
  if (result.has("/time")) {
    const std::vector<double> times = result.whole("/snapshot_time");
    for (std::int64_t row = 0; row < std::ssize(times); ++row) {
      text += frames.frame(times[row], "/snapshots", row);
    }
    const double end = result.attribute("/", "time");
    if (times.empty() || times.back() < end) text += frames.frame(end, "/x");
  } else {
    const std::int64_t cases = result.shape("/x").rows;
    for (std::int64_t row = 0; row < cases; ++row) {
      text += frames.frame(static_cast<double>(row), "/x", cases == 1 ? -1 : row);
    }
  }
  return text + "    </Grid>\n  </Domain>\n</Xdmf>\n";
}

}  // namespace diasolve
