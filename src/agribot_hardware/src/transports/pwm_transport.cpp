// Two coils on Linux PWM, a potentiometer on an IIO ADC, and a line for an external watchdog.

#include <fcntl.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <chrono>
#include <cmath>
#include <thread>

#include "built_in.hpp"
#include "device_file.hpp"

namespace agribot_hardware
{
namespace
{

using namespace std::chrono_literals;

/// For closing: one file that fails must not spare the others.
bool try_write(const DeviceFile & file, std::int64_t value)
{
  try
  {
    file.write(value);
    return true;
  }
  catch (const std::runtime_error &)
  {
    return false;
  }
}

/// One PWM channel, which is this object's alone. It ends switched off.
class Coil
{
public:
  Coil(const Settings & settings, const std::string & key)
  : period_(std::llround(1e9 / settings.number("pwm.frequency", 10.0, 1e5)))
  {
    const std::string keys = "pwm.root, pwm.chip and " + key;
    const std::string chip = settings.text("pwm.root") + "/pwmchip" +
                             std::to_string(settings.whole("pwm.chip", 0, 9999)) + "/";
    const int channel = settings.whole(key, 0, 9999);
    const std::string folder = chip + "pwm" + std::to_string(channel) + "/";
    period_file_ = {folder + "period", keys};
    duty_ = {folder + "duty_cycle", keys};
    enable_ = {folder + "enable", keys};
    if (!period_file_.exists())
    {
      DeviceFile(chip + "export", keys).write(channel);
      // udev sets the new files' permissions a moment after they appear.
      for (int i = 0;
           i < 200 && !(period_file_.writable() && duty_.writable() && enable_.writable()); ++i)
      {
        std::this_thread::sleep_for(10ms);
      }
    }
    lock_ = period_file_.open(O_WRONLY);
    lock_device(lock_, folder);
    const DeviceFile polarity(folder + "polarity", keys);
    if (polarity.exists() && polarity.read().rfind("normal", 0) != 0)
    {
      throw std::runtime_error(
        polarity.path() +
        " is not normal, so zero duty would energise the coil. Set it to normal.");
    }
    start();
  }

  ~Coil()
  {
    try_write(duty_, 0);
    try_write(enable_, 0);
  }

  void set(double share)
  {
    if (!started_)
    {
      start();
    }
    duty_.write(std::llround(share * static_cast<double>(period_)));
  }

  /// After a failure. Where the duty is stuck, disabling the channel may still work.
  void cut()
  {
    if (!try_write(duty_, 0))
    {
      try_write(enable_, 0);
      started_ = false;
    }
  }

private:
  void start()
  {
    // The kernel refuses a period below the duty, and any duty while the period is 0.
    try_write(duty_, 0);
    period_file_.write(period_);
    duty_.write(0);
    enable_.write(1);
    started_ = true;
  }

  const std::int64_t period_;
  DeviceFile period_file_, duty_, enable_;
  FileDescriptor lock_;
  bool started_ = false;
};

/// One IIO voltage channel, in mV.
class Adc
{
public:
  explicit Adc(const Settings & settings)
  {
    const std::string keys = "adc.root, adc.device and adc.channel";
    const std::string shared = settings.text("adc.root") + "/iio:device" +
                               std::to_string(settings.whole("adc.device", 0, 9999)) +
                               "/in_voltage";
    const std::string own = shared + std::to_string(settings.whole("adc.channel", 0, 9999));
    const auto attribute = [&](const char * name)
    { return DeviceFile((DeviceFile(own + name, keys).exists() ? own : shared) + name, keys); };
    raw_ = {own + "_raw", keys};
    raw_.open(O_RDONLY);
    const DeviceFile scale = attribute("_scale"), offset = attribute("_offset");
    scale_ = parse_number(scale.path(), scale.read());
    offset_ = offset.exists() ? parse_number(offset.path(), offset.read()) : 0.0;
  }

  double read() const
  {
    const std::string text = raw_.read();
    std::int64_t raw = 0;
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), raw);
    if (error != std::errc() || *end != '\n')
    {
      throw std::runtime_error(raw_.path() + " holds no whole number.");
    }
    return (static_cast<double>(raw) + offset_) * scale_;
  }

private:
  DeviceFile raw_;
  double scale_, offset_;
};

class PwmTransport : public Transport
{
public:
  ~PwmTransport() override { try_write(enable_line_, 0); }

  void open(const Settings & settings) override
  {
    // Without these, a broken wire would read as a wheel at its end.
    settings.text("reading.min");
    settings.text("reading.max");
    const double rate = settings.number("update_rate", 1.0, 1e5);
    max_duty_ = settings.number("max_duty", 0.0, 1.0, 1.0);
    dither_ = settings.number("pwm.dither_amplitude", 0.0, 0.2, 0.0);
    if (dither_ > 0.0)
    {
      const double frequency = settings.number("pwm.dither_frequency", 1.0, rate / 2.0);
      dither_cycles_ = static_cast<std::uint64_t>(std::llround(rate / frequency / 2.0));
    }
    const DeviceFile line(settings.text("pwm.enable_line"), "pwm.enable_line");
    coils_[0].emplace(settings, "pwm.positive_channel");
    coils_[1].emplace(settings, "pwm.negative_channel");
    // Only now: where another driver holds the coils, the line is its own too.
    line.write(0);
    enable_line_ = line;
    adc_.emplace(settings);
  }

  Feedback read(double) override
  {
    Feedback feedback;
    feedback.reading = adc_->read();
    return feedback;
  }

  void write(const Output & output, double) override
  {
    const double share = std::abs(output.duty);
    const double swing = std::min({dither_, share, max_duty_ - share});
    const std::size_t driven = output.duty < 0.0 ? 1 : 0;
    try
    {
      // In this order, and in every cycle: a coil gets duty only once the other has taken its zero.
      coils_[1 - driven]->set(0.0);
      coils_[driven]->set(share + (output.cycle / dither_cycles_ % 2 ? swing : -swing));
      enable_line_.write(output.live && output.cycle % 2);
    }
    catch (const std::runtime_error &)
    {
      coils_[0]->cut();
      coils_[1]->cut();
      try_write(enable_line_, 0);
      throw;
    }
  }

private:
  std::array<std::optional<Coil>, 2> coils_;  // positive, negative
  std::optional<Adc> adc_;
  DeviceFile enable_line_;
  double max_duty_ = 1.0, dither_ = 0.0;
  std::uint64_t dither_cycles_ = 1;
};

}  // namespace

std::shared_ptr<Transport> make_pwm_transport() { return std::make_shared<PwmTransport>(); }

}  // namespace agribot_hardware
