#include "agribot_fmi_system/shared_joint.hpp"

#include <map>
#include <mutex>

namespace agribot_fmi_system
{
namespace
{

std::mutex mutex;
std::map<std::string, std::weak_ptr<SharedJoint>> joints;

}  // namespace

std::shared_ptr<SharedJoint> share_joint(const std::string & name, const Settings & settings)
{
  auto joint = std::make_shared<SharedJoint>(settings);
  const std::lock_guard lock(mutex);
  joints[name] = joint;
  return joint;
}

std::shared_ptr<SharedJoint> find_shared_joint(const std::string & name)
{
  const std::lock_guard lock(mutex);
  const auto found = joints.find(name);
  return found == joints.end() ? nullptr : found->second.lock();
}

}  // namespace agribot_fmi_system
