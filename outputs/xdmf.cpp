#include "outputs/xdmf.hpp"

#include <fmt/format.h>

namespace diasolve {
namespace {

std::string escaped(const std::string& text) {
  std::string safe;
  for (const char letter : text) {
    const bool markup = letter == '&' || letter == '<' || letter == '>';
    safe += markup ? fmt::format("&#{};", static_cast<int>(letter)) : std::string(1, letter);
  }
  return safe;
}

}  // namespace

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
  const std::string file = escaped(name);
  const auto stored = [&](const std::string& shape, const char* dataset) {
    return fmt::format(
        R"(<DataItem Format="HDF" NumberType="Float" Precision="8" Dimensions="{}">{}:{}</DataItem>)",
        shape, file, dataset);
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
  const auto slab = [&](const std::string& selection, int rank, const std::string& source) {
    return fmt::format(R"(<DataItem ItemType="HyperSlab" Dimensions="{}">
            <DataItem Format="XML" NumberType="Int" Precision="8" Dimensions="3 {}">{}</DataItem>
            {}
          </DataItem>)",
                       sides, rank, selection, source);
  };

  std::string text = R"(<?xml version="1.0" encoding="UTF-8"?>
<Xdmf Version="2.0">
  <Domain>
    <Grid Name="run" GridType="Collection" CollectionType="Temporal">
)";
  const std::string snapshots =
      stored(fmt::format("{} {}", snapshot_times.size(), points), "/snapshots");
  for (std::size_t row = 0; row < snapshot_times.size(); ++row) {
    text +=
        frame(snapshot_times[row], slab(fmt::format("{} 0 1 1 1 {}", row, points), 2, snapshots));
  }
  if (snapshot_times.empty() || snapshot_times.back() < final_time) {
    text += frame(final_time,
                  slab(fmt::format("0 1 {}", points), 1, stored(std::to_string(points), "/x")));
  }
  return text + "    </Grid>\n  </Domain>\n</Xdmf>\n";
}

}  // namespace diasolve
