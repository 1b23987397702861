#include "device_file.hpp"

#include <fcntl.h>
#include <sys/file.h>

#include <array>
#include <cerrno>
#include <system_error>
#include <tuple>

namespace agribot_hardware
{

std::runtime_error device_error(const std::string & path, const std::string & keys)
{
  const int code = errno;
  const std::string fix =
    code == EACCES || code == EPERM
      ? "Give this user access to it with a group or a udev rule; see docs/hardware.md."
      : "Check the device, and " + keys + " in the config's hardware section.";
  return std::runtime_error(path + ": " + std::generic_category().message(code) + ". " + fix);
}

void lock_device(const FileDescriptor & device, const std::string & path)
{
  if (flock(device.get(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK)
  {
    throw std::runtime_error(
      path + " is in use by another coil, joint or program. Give each its own, or stop the other.");
  }
}

bool DeviceFile::exists() const { return access(path_.c_str(), F_OK) == 0; }

bool DeviceFile::writable() const { return access(path_.c_str(), W_OK) == 0; }

FileDescriptor DeviceFile::open(int flags) const
{
  FileDescriptor file(::open(path_.c_str(), flags | O_CLOEXEC | O_NOCTTY));
  if (!file)
  {
    throw device_error(path_, keys_);
  }
  return file;
}

std::string DeviceFile::read() const
{
  const FileDescriptor file = open(O_RDONLY);
  std::array<char, 64> text;
  const ssize_t size = ::read(file.get(), text.data(), text.size());
  if (size < 0)
  {
    throw device_error(path_, keys_);
  }
  return {text.data(), static_cast<std::size_t>(size)};
}

void DeviceFile::write(std::int64_t value) const
{
  // Emptying it first would show an ordinary file's reader no value at all.
  const FileDescriptor file = open(O_WRONLY);
  const std::string text = std::to_string(value) + "\n";
  const auto size = static_cast<ssize_t>(text.size());
  if (::write(file.get(), text.data(), text.size()) != size)
  {
    throw device_error(path_, keys_);
  }
  std::ignore = ftruncate(file.get(), size);  // sysfs has no length to cut
}

}  // namespace agribot_hardware
