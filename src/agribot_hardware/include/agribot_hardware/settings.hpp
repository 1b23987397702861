#pragma once

#include <map>
#include <string>

namespace agribot_hardware
{

/// The flat, resolved values of one joint, as <param> elements or Python give them.
class Settings
{
public:
  using Values = std::map<std::string, std::string>;

  explicit Settings(Values values) : values_(std::move(values)) {}

  /// Take from `defaults` whatever is not set here.
  void fill_from(const Values & defaults) { values_.insert(defaults.begin(), defaults.end()); }

  // These throw std::invalid_argument, naming the key.
  std::string text(const std::string & key) const;
  std::string text(const std::string & key, const std::string & fallback) const;
  double number(const std::string & key, double low, double high) const;
  double number(const std::string & key, double low, double high, double fallback) const;
  int whole(const std::string & key, int low, int high) const;
  bool flag(const std::string & key, bool fallback = false) const;
  void require(const std::string & key) const { text(key); }
  // For keys of the config's hardware section, within the range that it declares.
  double number(const std::string & key) const;
  double number(const std::string & key, double fallback) const;
  int whole(const std::string & key) const;
  /// 1 or -1; 1 where it is not set.
  double sign(const std::string & key) const;

  /// The values whose keys start with `prefix`, by the rest of the key.
  Values below(const std::string & prefix) const;

private:
  Values values_;
};

/// Reads a finite number with a decimal point, whatever the locale.
double parse_number(const std::string & name, const std::string & text);

}  // namespace agribot_hardware
