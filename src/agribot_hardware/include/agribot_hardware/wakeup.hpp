#pragma once

#include <poll.h>
#include <sys/eventfd.h>

#include <cerrno>
#include <chrono>
#include <system_error>

#include "agribot_hardware/file_descriptor.hpp"

namespace agribot_hardware
{

/// Lets the control loop wake a thread without taking a lock. Setting the clock does not affect it.
class Wakeup
{
public:
  Wakeup() : event_(eventfd(0, EFD_NONBLOCK | EFD_CLOEXEC))
  {
    if (!event_)
    {
      throw std::system_error(errno, std::generic_category(), "eventfd");
    }
  }

  void notify() { eventfd_write(event_.get(), 1); }

  void wait(std::chrono::milliseconds at_most)
  {
    pollfd request{event_.get(), POLLIN, 0};
    eventfd_t count;
    if (poll(&request, 1, static_cast<int>(at_most.count())) > 0)
    {
      eventfd_read(event_.get(), &count);
    }
  }

private:
  FileDescriptor event_;
};

}  // namespace agribot_hardware
