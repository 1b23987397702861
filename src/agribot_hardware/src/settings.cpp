#include "agribot_hardware/settings.hpp"

#include <cmath>
#include <locale>
#include <sstream>
#include <stdexcept>

namespace agribot_hardware
{
namespace
{

std::pair<double, double> declared_range(const std::string & key)
{
  static const std::map<std::string, std::pair<double, double>> ranges{
#include "declared_ranges.inc"
  };
  return ranges.at(key);
}

}  // namespace

double parse_number(const std::string & name, const std::string & text)
{
  std::istringstream stream(text);
  stream.imbue(std::locale::classic());
  double value = 0.0;
  std::string rest;
  if (!(stream >> value) || stream >> rest)
  {
    throw std::invalid_argument(name + " is \"" + text + "\", which is not a number.");
  }
  return value;
}

std::string Settings::text(const std::string & key) const
{
  const auto found = values_.find(key);
  if (found == values_.end())
  {
    throw std::invalid_argument("Add <param name=\"" + key + "\">; it has no default.");
  }
  return found->second;
}

std::string Settings::text(const std::string & key, const std::string & fallback) const
{
  return values_.count(key) ? text(key) : fallback;
}

double Settings::number(const std::string & key, double low, double high) const
{
  const double value = parse_number(key, text(key));
  if (value < low || value > high)
  {
    std::ostringstream message;
    message << key << " is " << value << ". It must be from " << low << " to " << high << ".";
    throw std::invalid_argument(message.str());
  }
  return value;
}

double Settings::number(const std::string & key, double low, double high, double fallback) const
{
  return values_.count(key) ? number(key, low, high) : fallback;
}

int Settings::whole(const std::string & key, int low, int high) const
{
  const double value = number(key, low, high);
  if (value != std::floor(value))
  {
    throw std::invalid_argument(key + " is " + text(key) + ". It must be a whole number.");
  }
  return static_cast<int>(value);
}

double Settings::number(const std::string & key) const
{
  const auto [low, high] = declared_range(key);
  return number(key, low, high);
}

double Settings::number(const std::string & key, double fallback) const
{
  return values_.count(key) ? number(key) : fallback;
}

int Settings::whole(const std::string & key) const
{
  const auto [low, high] = declared_range(key);
  return whole(key, static_cast<int>(low), static_cast<int>(high));
}

bool Settings::flag(const std::string & key, bool fallback) const
{
  // xacro writes Python's spelling.
  const std::string value = text(key, fallback ? "true" : "false");
  const bool on = value == "true" || value == "True" || value == "1";
  if (!on && value != "false" && value != "False" && value != "0")
  {
    throw std::invalid_argument(key + " is \"" + value + "\". It must be true or false.");
  }
  return on;
}

double Settings::sign(const std::string & key) const
{
  const double value = parse_number(key, text(key, "1"));
  if (std::abs(value) != 1.0)
  {
    throw std::invalid_argument(key + " is " + text(key) + ". It must be 1 or -1.");
  }
  return value;
}

Settings::Values Settings::below(const std::string & prefix) const
{
  Values found;
  for (const auto & [key, value] : values_)
  {
    if (key.compare(0, prefix.size(), prefix) == 0)
    {
      found[key.substr(prefix.size())] = value;
    }
  }
  return found;
}

}  // namespace agribot_hardware
