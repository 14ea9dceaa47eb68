#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "devices/vector_unit.hpp"
#include "spmv/csr.hpp"
#include "spmv/sweep.hpp"
#include "support/cost.hpp"
#include "support/options.hpp"
#include "support/plan.hpp"
#include "support/timeline.hpp"

namespace diasolve {

class Diagonals;

enum class Simulation {
  replay,  // simulate the first multiply in full, then repeat its arithmetic and its cost
  full,
};

struct KernelRequest {
  std::string kernel = "auto";
  int threads = 1;
  bool tune = false;
  bool as_held = false;  // on the host: multiply the rows as they are held, and pack nothing
  Simulation simulation = Simulation::replay;
  Settings settings;      // values for the device's own options
  int place_on_node = 0;  // among the ranks of this node that use the device
  /// If this is set, real transfers between the host and the device are added to it.
  std::shared_ptr<std::int64_t> link_bytes;
  /// If this is set, a simulated device adds to it the cost of all work on the vectors that it
  /// keeps: their multiplies too, which `latest_cost` leaves out.
  std::shared_ptr<SimulatedCost> resident_cost;
};

/// The multiply of a device that keeps its vectors, and so must do all of a rank's entries.
class ResidentKernel {
 public:
  /// Sends the values of the sent rows to other ranks, and gives those of the ghosts.
  using Trade = std::function<std::span<const double>(std::span<const double> sent)>;

  virtual ~ResidentKernel() = default;

  /// Takes the entries in the ghosts' columns, and the rows of x that other ranks need.
  virtual void couple(const CsrView& foreign, std::span<const Index> sent_rows) = 0;
  /// y = A x, with any `work` around all of the rows. A `trade` is called while the device is busy
  /// with the own entries, and adds the foreign ones.
  virtual void multiply(const Vector& x, Vector& y, const Trade* trade, SweepWork* work) = 0;
};

/// One matrix, planned and packed for one device.
class Kernel {
 public:
  virtual ~Kernel() = default;

  virtual const Plan& plan() const = 0;

  /// y = A x. Sets all of y, and touches nothing outside x and y, which do not overlap.
  virtual void multiply(std::span<const double> x, std::span<double> y) = 0;

  /// y = A x for a square A, with `work` around each range of rows. A device that cannot multiply
  /// by ranges has one range.
  virtual void sweep(std::span<const double> x, std::span<double> y, SweepWork& work) {
    const RowRange all{0, static_cast<Index>(y.size())};
    work.before(0, all);
    multiply(x, y);
    work.after(0, all);
  }

  /// Null unless the device keeps its vectors.
  virtual ResidentKernel* resident() { return nullptr; }

  /// Takes new values on the same pattern, and keeps the plan.
  virtual void refresh(const CsrView& matrix) = 0;

  /// What the latest multiply cost, with any upload of the matrix that it needed. Null on a device
  /// that is not simulated.
  virtual const SimulatedCost* latest_cost() const { return nullptr; }

  /// Simulates one more multiply, which counts towards no cost. Empty on a device that is not
  /// simulated.
  virtual Timeline timeline() { return {}; }
};

enum class Standing { published, second_hand, derived, assumed };

/// One figure of a machine description.
struct Constant {
  std::string name;
  double value = 0;
  std::string unit;
  Standing standing = Standing::assumed;
};

struct DeviceInfo {
  std::string name;
  std::string summary;
  bool simulated = false;      // simulated devices have no double precision
  bool keeps_vectors = false;  // in a memory of its own, across a link
  std::vector<std::string> kernels;
  std::vector<Option> options;  // beyond those in KernelRequest; all start with -dia_
};

/// Something on this machine that a device could run on.
struct Finding {
  std::string description;
  bool used = false;  // under the settings given
};

/// A place where multiplies and vector work run. Devices hold no state.
class Device {
 public:
  virtual ~Device() = default;

  virtual const DeviceInfo& info() const = 0;
  virtual std::vector<Constant> constants(const Settings& settings) const = 0;

  /// Of a simulated device.
  virtual Ratings ratings(const Settings&) const { return {}; }

  /// What was found, for a device that a machine may lack.
  virtual std::optional<std::vector<Finding>> look_for_hardware(const Settings&) const {
    return {};
  }

  /// Counts every kernel's size and chooses, building nothing. A forced kernel that cannot take
  /// the matrix is an InputError.
  virtual Plan plan(const CsrView& matrix, const KernelRequest& request) const = 0;

  /// Plans and packs. The kernel may keep the view, so its arrays must stay until the next refresh.
  virtual std::unique_ptr<Kernel> prepare(const CsrView& matrix,
                                          const KernelRequest& request) const = 0;

  /// A kernel that multiplies the diagonals where they lie, on the same terms. Null if the device
  /// or the request needs compressed rows.
  virtual std::unique_ptr<Kernel> adopt(const Diagonals&, const KernelRequest&) const {
    return nullptr;
  }

  /// Null where the device has none, and hands its vector work to the host.
  virtual std::unique_ptr<VectorUnit> vector_unit(const KernelRequest&) const { return nullptr; }
};

}  // namespace diasolve
