#pragma once

#include <cstdint>
#include <stdexcept>
#include <string>

#include "agribot_hardware/file_descriptor.hpp"

namespace agribot_hardware
{

/// What errno says about a device, and how to mend that. `keys` are the config keys that name it.
std::runtime_error device_error(const std::string & path, const std::string & keys);

/// Refuse a device that another joint or process holds in this way.
void lock_device(const FileDescriptor & device, const std::string & path);

/// A sysfs attribute, or an ordinary file that stands for one. It is opened for each access, so a
/// device that has gone is noticed. Failures throw.
class DeviceFile
{
public:
  DeviceFile() = default;
  DeviceFile(std::string path, std::string keys) : path_(std::move(path)), keys_(std::move(keys)) {}

  const std::string & path() const { return path_; }
  bool exists() const;
  bool writable() const;
  FileDescriptor open(int flags) const;

  /// Up to 64 bytes.
  std::string read() const;
  void write(std::int64_t value) const;

private:
  std::string path_, keys_;
};

}  // namespace agribot_hardware
