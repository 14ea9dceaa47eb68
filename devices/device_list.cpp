#include "devices/device_list.hpp"

#include <string>
#include <vector>

#include "devices/asap3/asap3_device.hpp"
#include "devices/ascend/ascend910.hpp"
#include "devices/fpga/zcu102.hpp"
#include "devices/gpu/gpu_device.hpp"
#include "devices/host/host_device.hpp"
#include "devices/mlu/mlu270.hpp"
#include "support/errors.hpp"
#include "support/names.hpp"

namespace diasolve {

std::span<const Device* const> all_devices() {
  static const std::vector<const Device*> devices{
      &host_device(),  &gpu_device(),       &mlu270_device(),
      &asap3_device(), &ascend910_device(), &zcu102_device(),
  };
  return devices;
}

const Device& find_device(std::string_view name) {
  std::vector<std::string> names;
  for (const Device* device : all_devices()) {
    if (device->info().name == name) return *device;
    names.push_back(device->info().name);
  }
  throw InputError("-dia_device: " + unknown_name(name, names));
}

}  // namespace diasolve
