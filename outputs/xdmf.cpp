#include "outputs/xdmf.hpp"

#include <fmt/format.h>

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

}  // namespace

std::string name_in_xdmf(const std::string& name) {
  const bool fits = name.find_first_of(":|") == std::string::npos && !name.starts_with(' ');
  return fits ? name : escaped(name, ":| %", "%{:X}") + ".link";
}

std::string describe_in_xdmf(const StoredFile& result, const std::string& name) {
  const auto side = [&](const char* axis) {
    return static_cast<std::int64_t>(result.attribute("/grid", axis));
  };
  const auto [nx, ny, nz] = std::array{side("nx"), side("ny"), side("nz")};
  const double spacing = result.attribute("/grid", "spacing");
  const std::vector<double> snapshot_times = result.whole("/snapshot_time");
  const double final_time = result.whole("/time").back();
  const std::int64_t points = nx * ny * nz;
  const std::string sides = fmt::format("{} {} {}", nz, ny, nx);
  const std::string file = escaped(name_in_xdmf(name), "&<>", "&#{};");
  const auto stored = [&](const std::string& shape, const std::string& content, const char* more) {
    return fmt::format(
        R"(<DataItem{} Format="HDF" NumberType="Float" Precision="8" Dimensions="{}">{}:{}</DataItem>)",
        more, shape, file, content);
  };
  const auto frame = [&](double time, const std::string& values) {
    return fmt::format(R"(      <Grid Name="state" GridType="Uniform">
        <Time Value="{0}"/>
        <Topology TopologyType="3DCoRectMesh" Dimensions="{1}"/>
        <Geometry GeometryType="ORIGIN_DXDYDZ">
          <DataItem Format="XML" NumberType="Float" Precision="8" Dimensions="3">{2} {2} {2}</DataItem>
          <DataItem Format="XML" NumberType="Float" Precision="8" Dimensions="3">{2} {2} {2}</DataItem>
        </Geometry>
        <Attribute Name="x" AttributeType="Scalar" Center="Node">
          {3}
        </Attribute>
      </Grid>
)",
                       time, sides, spacing, values);
  };
  // ParaView's two readers pick a row in different ways, and each ignores the other's. Xdmf3 takes
  // the text after the bar. Xdmf2 takes the items within, which only it finds by the word Type.
  const std::string all = fmt::format("{} {}", snapshot_times.size(), points);
  const auto snapshot = [&](std::size_t row) {
    return stored(
        sides,
        fmt::format(
            R"(/snapshots|{0} 0:1 1:1 {1}:{2}<DataItem Format="XML" NumberType="Int" Precision="8" Dimensions="3 2">{0} 0 1 1 1 {1}</DataItem>{3})",
            row, points, all, stored(all, "/snapshots", "")),
        R"( Type="HyperSlab")");
  };

  std::string text = R"(<?xml version="1.0" encoding="UTF-8"?>
<Xdmf Version="2.0">
  <Domain>
    <Grid Name="run" GridType="Collection" CollectionType="Temporal">
)";
  for (std::size_t row = 0; row < snapshot_times.size(); ++row) {
    text += frame(snapshot_times[row], snapshot(row));
  }
  if (snapshot_times.empty() || snapshot_times.back() < final_time) {
    text += frame(final_time, stored(sides, "/x", ""));
  }
  return text + "    </Grid>\n  </Domain>\n</Xdmf>\n";
}

}  // namespace diasolve
