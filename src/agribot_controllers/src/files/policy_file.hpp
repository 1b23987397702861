#pragma once

#include <cstddef>
#include <memory>
#include <string>

#include "agribot_controllers/control_law.hpp"

namespace agribot_controllers
{

/// A policy for `size` joints that has passed its self-check. The twin of Policy in policy.py.
/// Throws std::runtime_error with a message for the user.
std::unique_ptr<ControlLaw> load_policy(const std::string & path, std::size_t size);

}  // namespace agribot_controllers
