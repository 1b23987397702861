#pragma once

#include <memory>
#include <vector>

#include "agribot_fmi_system/fmu_instance.hpp"
#include "agribot_fmi_system/parameters.hpp"

namespace agribot_fmi_system
{

/// An instance with its configured parameters, which starts again for each episode in whatever
/// way the FMU allows.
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

  /// Go to initialisation mode at time zero, with these values over the configured ones.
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
  bool reinstantiate_, used_ = false, structural_ = false;
  std::vector<Value> configured_;
};

}  // namespace agribot_fmi_system
