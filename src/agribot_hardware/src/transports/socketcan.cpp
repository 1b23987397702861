// CAN through one of the kernel's network interfaces.

#include <net/if.h>
#include <sys/socket.h>
// After sys/socket.h, which older kernel headers need.
#include <linux/can.h>
#include <linux/can/error.h>
#include <linux/can/raw.h>

#include <algorithm>
#include <cerrno>
#include <system_error>

#include "agribot_hardware/file_descriptor.hpp"
#include "can_link.hpp"

namespace agribot_hardware
{
namespace
{

class SocketCan : public CanLink
{
public:
  explicit SocketCan(const std::string & interface)
  : interface_(interface), socket_(socket(PF_CAN, SOCK_RAW | SOCK_NONBLOCK | SOCK_CLOEXEC, CAN_RAW))
  {
    if (!socket_)
    {
      lose();
    }
    sockaddr_can address{};
    address.can_family = AF_CAN;
    // An index of 0 would bind to every interface.
    address.can_ifindex = static_cast<int>(if_nametoindex(interface.c_str()));
    const can_err_mask_t errors = CAN_ERR_BUSOFF;
    if (
      address.can_ifindex == 0 ||
      setsockopt(socket_.get(), SOL_CAN_RAW, CAN_RAW_ERR_FILTER, &errors, sizeof errors) != 0 ||
      bind(socket_.get(), reinterpret_cast<const sockaddr *>(&address), sizeof address) != 0)
    {
      lose();
    }
  }

  void send(const CanFrame & frame) override
  {
    can_frame raw{};
    raw.can_id = frame.id | (frame.extended ? CAN_EFF_FLAG : 0U);
    raw.can_dlc = static_cast<std::uint8_t>(frame.size);
    std::copy(frame.data.begin(), frame.data.end(), raw.data);
    if (::write(socket_.get(), &raw, sizeof raw) != sizeof raw)
    {
      lose();
    }
  }

  void receive(std::vector<CanFrame> & frames) override
  {
    // Bounded, so that a flood cannot keep the writer off the bus.
    for (int count = 0; count < 2048; ++count)
    {
      can_frame raw{};
      if (::read(socket_.get(), &raw, sizeof raw) < 0)
      {
        if (errno == EAGAIN || errno == EINTR)
        {
          return;
        }
        lose();
      }
      if (raw.can_id & CAN_ERR_FLAG)
      {
        throw std::runtime_error(interface_ + " is bus-off. Check its wiring and termination.");
      }
      if (!(raw.can_id & CAN_RTR_FLAG))
      {
        CanFrame & frame = frames.emplace_back();
        frame.extended = raw.can_id & CAN_EFF_FLAG;
        frame.id = raw.can_id & CAN_EFF_MASK;
        frame.size = std::min<std::size_t>(raw.can_dlc, frame.data.size());
        std::copy_n(raw.data, frame.size, frame.data.begin());
      }
    }
  }

private:
  [[noreturn]] void lose() const
  {
    const std::string reason = std::generic_category().message(errno);
    throw std::runtime_error(
      interface_ + ": " + reason +
      ". Check can.interface and the cable, and bring it up: ip link set " + interface_ +
      " up txqueuelen 64 type can bitrate 250000 restart-ms 100");
  }

  const std::string interface_;
  const FileDescriptor socket_;
};

}  // namespace

std::unique_ptr<CanLink> open_socketcan(const std::string & interface)
{
  return std::make_unique<SocketCan>(interface);
}

}  // namespace agribot_hardware
