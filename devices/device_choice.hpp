#pragma once

#include <vector>

#include "devices/device.hpp"

namespace diasolve {

class Account;

extern const Option device_option;
extern const Option machine_option;

/// -dia_device and the other options that all devices share.
std::vector<Option> shared_device_options();
/// Those, each device's own, and the network's.
std::vector<Option> all_device_options();

/// Where one rank multiplies.
struct DeviceChoice {
  const Device* device = nullptr;
  std::vector<const Device*> listed;  // for all the ranks, in turn
  KernelRequest request;
  bool view = false;
  bool verify = false;
  std::shared_ptr<Account> account;  // of the matrix that the choice belongs to, if it has one
};

/// This rank's device out of -dia_device's list. Any fault in the options is an InputError on every
/// rank alike.
DeviceChoice choose_device(int rank, const Settings& settings);

/// A new account for one of `ranks` ranks. It is not kept if any of them has a real accelerator.
std::shared_ptr<Account> open_account(const DeviceChoice& choice, int rank, int ranks);

/// The same choice moved to the host, which keeps the kernel only if it was there already.
DeviceChoice on_host(DeviceChoice choice);

}  // namespace diasolve
