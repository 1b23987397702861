#include "agribot_fmi_system/fmu_instance.hpp"

#include <cstdio>
#include <cstring>

namespace agribot_fmi_system
{

std::unique_ptr<FmuInstance> FmuInstance::create(std::shared_ptr<const PreparedFmu> fmu)
{
  return fmu->fact("fmi_version") == "2" ? create_fmi2_instance(fmu) : create_fmi3_instance(fmu);
}

void FmuInstance::note(const char * message)
{
  // The cause often comes a line before the last, so lines gather while there is room.
  std::size_t used = std::strlen(log_.data());
  if (used + std::strlen(message) + 2 > log_.size())
  {
    used = 0;
  }
  std::snprintf(log_.data() + used, log_.size() - used, "%s%s", used ? " " : "", message);
}

void FmuInstance::fail(const char * call)
{
  const std::string log =
    log_[0] ? std::string("Its log says: ") + log_.data() : "It logged nothing.";
  log_[0] = '\0';
  throw FmuError(fmu_->fact("name") + " failed in " + call + ". " + log);
}

}  // namespace agribot_fmi_system
