#pragma once

#include <memory>
#include <vector>

#include "agribot_fmi_system/fmu_instance.hpp"
#include "agribot_fmi_system/parameters.hpp"

namespace agribot_fmi_system
{

/// An instance that starts again for each episode, in whatever way the FMU allows.
class HostedFmu
{
public:
  HostedFmu(std::shared_ptr<const PreparedFmu> fmu, const Settings & settings);

  struct Value
  {
    const Variable * variable;
    double number;  // in SI
    std::string text;
  };

  /// The settings that are named "parameter.NAME".
  static std::vector<Value> configured(const PreparedFmu & fmu, const Settings & settings);

  /// Go to initialisation mode at time zero. Of two values for a variable, the later holds.
  void initialise(const std::vector<Value> & values);

  FmuInstance & instance()
  {
    if (!instance_)
    {
      throw FmuError(fmu_->fact("name") + " has not started.");
    }
    return *instance_;
  }

private:
  void restart();
  void set(const std::vector<Value> & values, bool (*wanted)(const Variable &));

  std::unique_ptr<FmuInstance> instance_;
  std::shared_ptr<const PreparedFmu> fmu_;
  InstanceOptions options_;
  bool reinstantiate_, used_ = false;
};

}  // namespace agribot_fmi_system
