#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <unordered_map>

#include "agribot_fmi_system/fmu_library.hpp"
#include "agribot_hardware/settings.hpp"

namespace agribot_fmi_system
{

using agribot_hardware::Settings;

struct Variable
{
  /// FMI 3's types. FMI 2's Real is kFloat64 and its Integer kInt32.
  enum Type
  {
    kFloat64,
    kFloat32,
    kInt8,
    kUInt8,
    kInt16,
    kUInt16,
    kInt32,
    kUInt32,
    kInt64,
    kUInt64,
    kBoolean,
    kEnumeration,
    kString,
    kBinary,
    kClock
  };

  std::uint32_t reference;
  Type type;
  std::string causality;
  std::size_t size;  // above one for an array
  double factor, offset;

  bool is_number() const { return type < kString; }
  double to_si(double value) const { return factor * value + offset; }
  double from_si(double value) const { return (value - offset) / factor; }
};

/// A folder that `agribot fmu prepare` wrote, with the FMU's library loaded.
class PreparedFmu
{
public:
  explicit PreparedFmu(const std::string & folder);

  /// One entry of the folder's index: name, fmi_version, token, ...
  std::string fact(const std::string & key) const;
  const std::string & folder() const { return folder_; }
  const std::shared_ptr<const FmuLibrary> & library() const { return library_; }

  /// What the config said when the folder was prepared.
  const Settings::Values & settings() const { return settings_; }

  const Variable * find(const std::string & name) const;
  const Variable & variable(const std::string & name) const;
  /// A variable that holds one number.
  const Variable & number(const std::string & name) const;

private:
  void read_index();

  std::string folder_;
  Settings::Values facts_, settings_;
  std::unordered_map<std::string, Variable> variables_;
  std::shared_ptr<const FmuLibrary> library_;
};

/// The folder, shared with whoever else has it open.
std::shared_ptr<const PreparedFmu> open_prepared_fmu(const std::string & folder);

}  // namespace agribot_fmi_system
