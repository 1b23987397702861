#pragma once

#include <string>
#include <vector>

#include "agribot_fmi_system/fmu_instance.hpp"

namespace agribot_fmi_system
{

/// Any co-simulation FMU by itself, in its own units. A row holds its variables' values in order.
class FmuRun
{
public:
  using Names = std::vector<std::string>;

  FmuRun(const std::string & folder, const Names & inputs, const Names & outputs);

  std::size_t input_width() const { return width(inputs_); }
  /// With the time, which comes first.
  std::size_t output_width() const { return 1 + width(outputs_); }

  /// Initialise at time zero with one row of inputs, and fill one row of outputs.
  void start(const double * inputs, double * outputs);

  /// Step to each of the times, with a row of inputs for each. Gives how many rows it has filled,
  /// which is fewer if the FMU ends the simulation.
  std::size_t advance(
    const double * times, std::size_t count, const double * inputs, double * outputs);
  bool ended() const { return ended_; }

private:
  using Variables = std::vector<const Variable *>;

  static std::size_t width(const Variables & variables);
  void write(const double * inputs);
  void read(double * outputs);

  std::shared_ptr<const PreparedFmu> fmu_;
  std::unique_ptr<FmuInstance> instance_;
  Variables inputs_, outputs_;
  double time_ = 0.0;
  bool ended_ = false;
};

}  // namespace agribot_fmi_system
