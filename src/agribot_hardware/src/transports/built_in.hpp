#pragma once

#include <map>
#include <memory>
#include <string>

#include "agribot_hardware/transport.hpp"

namespace agribot_hardware
{

class CanBus;
/// By interface or serial device, so that the joints on one bus share it.
using CanBuses = std::map<std::string, std::weak_ptr<CanBus>>;

std::shared_ptr<Transport> make_pwm_transport();
std::shared_ptr<Transport> make_isobus_transport(std::shared_ptr<CanBuses> buses);

/// Makes the transports of one driver.
class BuiltInTransports
{
public:
  /// Null for any other name than pwm and isobus.
  std::shared_ptr<Transport> make(const std::string & name) const
  {
    if (name == "pwm")
    {
      return make_pwm_transport();
    }
    return name == "isobus" ? make_isobus_transport(buses_) : nullptr;
  }

private:
  std::shared_ptr<CanBuses> buses_ = std::make_shared<CanBuses>();
};

}  // namespace agribot_hardware
