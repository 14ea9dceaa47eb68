#pragma once

#include <functional>
#include <span>
#include <string>
#include <vector>

namespace diasolve {

/// Saves or loads a loop's state by name. A loop lists its state once, for both directions.
/// Loading is collective.
class StateArchive {
 public:
  virtual ~StateArchive() = default;

  virtual bool loading() const = 0;
  /// False only for a scalar that the state being loaded was saved without.
  virtual bool holds(const std::string& /*name*/) const { return true; }
  /// This rank's rows. Rows that are being saved must stay as they are until the save returns.
  virtual void vector(const std::string& name, std::span<double> rows) = 0;
  /// Finite, and the same on every rank.
  virtual void scalar(const std::string& name, double& value) = 0;
  virtual void text(const std::string& name, std::string& value) = 0;

  /// A counter or a flag.
  template <class Number>
  void number(const std::string& name, Number& value) {
    auto stored = static_cast<double>(value);
    scalar(name, stored);
    value = static_cast<Number>(stored);
  }
};

/// Passes a state on to another archive, which holds its vectors in another order or other units.
/// It must live until the save that it serves has returned.
class ConvertingArchive final : public StateArchive {
 public:
  using Convert = std::function<void(const std::string& name, std::span<double> rows)>;

  ConvertingArchive(Convert to_stored, Convert from_stored)
      : to_stored_(std::move(to_stored)), from_stored_(std::move(from_stored)) {}
  StateArchive& around(StateArchive& inner) {
    inner_ = &inner;
    return *this;
  }

  bool loading() const override { return inner_->loading(); }
  bool holds(const std::string& name) const override { return inner_->holds(name); }
  void scalar(const std::string& name, double& value) override { inner_->scalar(name, value); }
  void text(const std::string& name, std::string& value) override { inner_->text(name, value); }
  void vector(const std::string& name, std::span<double> rows) override {
    if (!loading()) {
      rows = converted_.emplace_back(rows.begin(), rows.end());
      to_stored_(name, rows);
    }
    inner_->vector(name, rows);
    if (loading()) from_stored_(name, rows);
  }

 private:
  Convert to_stored_;
  Convert from_stored_;
  StateArchive* inner_ = nullptr;
  std::vector<std::vector<double>> converted_;
};

}  // namespace diasolve
