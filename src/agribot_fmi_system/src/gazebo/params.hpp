#pragma once

#include <sdf/Element.hh>
#include <string>
#include <vector>

#include "agribot_hardware/settings.hpp"

namespace agribot_fmi_system
{

/// The <param name="..."> elements of an element.
inline agribot_hardware::Settings read_params(const sdf::ElementConstPtr & parent)
{
  agribot_hardware::Settings::Values values;
  for (auto param = parent->FindElement("param"); param; param = param->GetNextElement("param"))
  {
    values[param->Get<std::string>("name")] =
      param->GetValue() ? param->GetValue()->GetAsString() : "";
  }
  return agribot_hardware::Settings(values);
}

/// Those of each child with this tag.
inline std::vector<agribot_hardware::Settings> read_groups(
  const sdf::ElementConstPtr & parent, const std::string & tag)
{
  std::vector<agribot_hardware::Settings> groups;
  for (auto child = parent->FindElement(tag); child; child = child->GetNextElement(tag))
  {
    groups.push_back(read_params(child));
  }
  return groups;
}

}  // namespace agribot_fmi_system
