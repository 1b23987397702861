// The smallest transport: it reads the sensor from one file and writes the duty to another.

#include <agribot_hardware/transport.hpp>
#include <fstream>
#include <pluginlib/class_list_macros.hpp>
#include <stdexcept>

class FileTransport : public agribot_hardware::Transport
{
public:
  void open(const agribot_hardware::Settings & settings) override
  {
    sensor_ = settings.text("parameters.sensor_file");
    valve_ = settings.text("parameters.valve_file");
  }

  agribot_hardware::Feedback read(double) override
  {
    agribot_hardware::Feedback feedback;
    if (double reading = 0.0; std::ifstream(sensor_) >> reading)
    {
      feedback.reading = reading;
    }
    return feedback;
  }

  void write(const agribot_hardware::Output & output, double) override
  {
    // The device must close by itself once the cycle stops changing.
    if (!(std::ofstream(valve_) << output.duty << ' ' << output.cycle << std::endl))
    {
      throw std::runtime_error("Cannot write " + valve_ + ". Check parameters.valve_file.");
    }
  }

private:
  std::string sensor_, valve_;
};

PLUGINLIB_EXPORT_CLASS(FileTransport, agribot_hardware::Transport)
