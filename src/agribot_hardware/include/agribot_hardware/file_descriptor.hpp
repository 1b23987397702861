#pragma once

#include <unistd.h>

#include <utility>

namespace agribot_hardware
{

/// Owns a file descriptor. False where opening it failed.
class FileDescriptor
{
public:
  explicit FileDescriptor(int number = -1) : number_(number) {}
  FileDescriptor(FileDescriptor && other) noexcept : number_(std::exchange(other.number_, -1)) {}
  FileDescriptor & operator=(FileDescriptor other) noexcept
  {
    std::swap(number_, other.number_);
    return *this;
  }
  ~FileDescriptor()
  {
    if (number_ >= 0)
    {
      ::close(number_);
    }
  }

  explicit operator bool() const { return number_ >= 0; }
  int get() const { return number_; }

private:
  int number_;
};

}  // namespace agribot_hardware
