#pragma once

#include <cstddef>
#include <map>
#include <memory>
#include <string>

#include "agribot_controllers/control_law.hpp"

namespace agribot_controllers
{

/// The keys of a PID file, `format` among them.
using PidValues = std::map<std::string, double>;

/// The twin of read_pid in pid.py. Throws std::runtime_error with a message for the user.
PidValues read_pid(const std::string & path);

/// A PID for `size` joints. Throws like read_pid, and names `source` then.
std::unique_ptr<ControlLaw> make_pid(
  const PidValues & values, std::size_t size, const std::string & source);

}  // namespace agribot_controllers
