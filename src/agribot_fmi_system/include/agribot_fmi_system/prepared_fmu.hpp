#pragma once

#include <cstdint>
#include <memory>
#include <stdexcept>
#include <string>
#include <unordered_map>

#include "agribot_hardware/settings.hpp"

namespace agribot_fmi_system
{

using agribot_hardware::Settings;

/// An FMU can't be loaded, or has failed.
class FmuError : public std::runtime_error
{
public:
  using std::runtime_error::runtime_error;
};

struct Variable
{
  std::uint32_t reference;
  std::string type;  // as the model description names it: Real, Float64, Boolean, ...
  std::string causality;
};

/// A folder that `agribot fmu prepare` wrote, with the FMU's library loaded.
class PreparedFmu
{
public:
  explicit PreparedFmu(const std::string & folder);

  /// One entry of the folder's index: name, fmi_version, token, ...
  std::string fact(const std::string & key) const;
  const std::string & folder() const { return folder_; }

  /// What the config said when the folder was prepared.
  const Settings::Values & settings() const { return settings_; }

  const Variable * find(const std::string & name) const;
  const Variable & variable(const std::string & name) const;

  template <typename Function>
  Function * function(const char * name) const
  {
    return reinterpret_cast<Function *>(symbol(name));
  }

private:
  void read_index();
  void * symbol(const char * name) const;

  std::string folder_;
  Settings::Values facts_, settings_;
  std::unordered_map<std::string, Variable> variables_;
  std::shared_ptr<void> library_;
};

/// The folder, shared with whoever else has it open.
std::shared_ptr<const PreparedFmu> open_prepared_fmu(const std::string & folder);

}  // namespace agribot_fmi_system
