#pragma once

#include <cstddef>
#include <string>

namespace agribot_controllers
{

/// The bytes of a file of the given `kind`. Throws std::runtime_error with a message for the user.
std::string read_file(const std::string & path, std::size_t max_bytes, const std::string & kind);

/// A finite decimal number, or else NaN. The twin of plain_number in file_text.py.
double plain_number(const std::string & text);

/// Six significant digits, for messages.
std::string shown(double number);

}  // namespace agribot_controllers
