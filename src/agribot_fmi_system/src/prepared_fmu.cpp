#include "agribot_fmi_system/prepared_fmu.hpp"

#include <dlfcn.h>

#include <filesystem>
#include <fstream>
#include <mutex>
#include <sstream>
#include <vector>

namespace agribot_fmi_system
{

PreparedFmu::PreparedFmu(const std::string & folder)
: folder_(std::filesystem::absolute(folder).string())
{
  read_index();
  // Never unloaded: some exporters' libraries crash after about a thousand loads.
  const std::string path = folder_ + "/" + fact("library");
  void * handle = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL | RTLD_NODELETE);
  if (!handle)
  {
    throw FmuError(
      fact("name") + " cannot be loaded: " + dlerror() +
      ". Install what it needs, or export it again for this machine.");
  }
  library_.reset(handle, dlclose);
}

void PreparedFmu::read_index()
{
  const std::string remedy = " Make it with: agribot fmu prepare FILE.fmu --out FOLDER";
  std::ifstream index(folder_ + "/agribot-fmu.tsv");
  std::string line;
  if (!std::getline(index, line) || line != "format\t1")
  {
    throw FmuError(folder_ + " is not a prepared FMU folder of format 1." + remedy);
  }
  while (std::getline(index, line))
  {
    std::vector<std::string> cells;
    std::istringstream row(line + '\t');
    for (std::string cell; std::getline(row, cell, '\t');)
    {
      cells.push_back(cell);
    }
    if (cells.size() == 5 && cells[0] == "variable")
    {
      const double reference = agribot_hardware::parse_number(cells[1], cells[2]);
      variables_[cells[1]] = {static_cast<std::uint32_t>(reference), cells[3], cells[4]};
    }
    else if (cells.size() == 3 && cells[0] == "setting")
    {
      settings_[cells[1]] = cells[2];
    }
    else if (cells.size() == 2)
    {
      facts_[cells[0]] = cells[1];
    }
    else
    {
      throw FmuError(folder_ + "/agribot-fmu.tsv is damaged." + remedy);
    }
  }
}

std::string PreparedFmu::fact(const std::string & key) const
{
  const auto found = facts_.find(key);
  if (found == facts_.end())
  {
    throw FmuError(folder_ + "/agribot-fmu.tsv has no " + key + ". Prepare the FMU again.");
  }
  return found->second;
}

const Variable * PreparedFmu::find(const std::string & name) const
{
  const auto found = variables_.find(name);
  return found == variables_.end() ? nullptr : &found->second;
}

const Variable & PreparedFmu::variable(const std::string & name) const
{
  const Variable * found = find(name);
  if (!found)
  {
    throw FmuError(fact("name") + " has no variable \"" + name + "\". Check its spelling.");
  }
  return *found;
}

void * PreparedFmu::symbol(const char * name) const
{
  void * address = dlsym(library_.get(), name);
  if (!address)
  {
    throw FmuError(fact("name") + " lacks the function " + name + ". Export it for co-simulation.");
  }
  return address;
}

std::shared_ptr<const PreparedFmu> open_prepared_fmu(const std::string & folder)
{
  static std::mutex mutex;
  static std::map<std::string, std::weak_ptr<const PreparedFmu>> open;
  const std::lock_guard lock(mutex);
  auto fmu = open[folder].lock();
  if (!fmu)
  {
    open[folder] = fmu = std::make_shared<const PreparedFmu>(folder);
  }
  return fmu;
}

}  // namespace agribot_fmi_system
