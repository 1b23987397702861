#include "agribot_fmi_system/shared_joint.hpp"

#include <map>
#include <mutex>

#include "agribot_fmi_system/shared_vehicle.hpp"

namespace agribot_fmi_system
{
namespace
{

/// Finds things by name for as long as someone else holds them.
template <typename Shared>
class Registry
{
public:
  std::shared_ptr<Shared> offer(const std::string & name, std::shared_ptr<Shared> shared)
  {
    const std::lock_guard lock(mutex_);
    entries_[name] = shared;
    return shared;
  }

  std::shared_ptr<Shared> find(const std::string & name)
  {
    const std::lock_guard lock(mutex_);
    const auto found = entries_.find(name);
    return found == entries_.end() ? nullptr : found->second.lock();
  }

private:
  std::mutex mutex_;
  std::map<std::string, std::weak_ptr<Shared>> entries_;
};

Registry<SharedJoint> joints;
Registry<SharedVehicle> vehicles;

}  // namespace

std::shared_ptr<SharedJoint> share_joint(const std::string & name, const Settings & settings)
{
  return joints.offer(name, std::make_shared<SharedJoint>(settings));
}

std::shared_ptr<SharedJoint> find_shared_joint(const std::string & name)
{
  return joints.find(name);
}

std::shared_ptr<SharedVehicle> share_vehicle(const std::string & name)
{
  return vehicles.offer(name, std::make_shared<SharedVehicle>());
}

std::shared_ptr<SharedVehicle> find_shared_vehicle(const std::string & name)
{
  return vehicles.find(name);
}

}  // namespace agribot_fmi_system
