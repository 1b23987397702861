#include "files/pid_file.hpp"

#include <yaml.h>

#include <cmath>
#include <stdexcept>
#include <vector>

#include "agribot_controllers/pid.hpp"
#include "files/file_text.hpp"

namespace agribot_controllers
{
namespace
{

constexpr std::size_t kMaxBytes = 1 << 16;
constexpr int kMaxDepth = 8;

struct Key
{
  const char * name;
  double low;
  double high;
  double PidGains::* gain;
};

constexpr Key kKeys[] = {
  {"control_rate", 0.1, 1e4, nullptr},
  {"kp", 0.0, 1e6, &PidGains::kp},
  {"ki", 0.0, 1e6, &PidGains::ki},
  {"kd", 0.0, 1e6, &PidGains::kd},
  {"derivative_filter", 0.0, 10.0, &PidGains::derivative_filter},
  {"integral_limit", 0.0, 1.0, &PidGains::integral_limit},
  {"dead_band_positive", 0.0, 1.0, &PidGains::dead_band_positive},
  {"dead_band_negative", 0.0, 1.0, &PidGains::dead_band_negative},
  {"dead_band_ramp", 0.0, 1.0, &PidGains::dead_band_ramp},
  {"tolerance", 0.0, 1.0, &PidGains::tolerance},
};

void check_value(const std::string & name, double value, const std::string & where)
{
  if (name == "format")
  {
    if (std::isnan(value))
    {
      throw std::runtime_error(where + ": format must be the plain number 1, without quotes.");
    }
    if (value != 1.0)
    {
      throw std::runtime_error(where + ": this release reads format 1 only. Update Agribot.");
    }
    return;
  }
  std::string names;
  for (const Key & key : kKeys)
  {
    if (name == key.name)
    {
      if (!(value >= key.low && value <= key.high))
      {
        throw std::runtime_error(
          where + ": " + name + " must be a plain number such as 0.5, without quotes, from " +
          shown(key.low) + " to " + shown(key.high) + ".");
      }
      return;
    }
    names += (names.empty() ? "" : ", ") + std::string(key.name);
  }
  throw std::runtime_error(
    where + ": a PID has no key \"" + name + "\". The keys are: " + names + ".");
}

/// Walks through libyaml's events, as ROS's own reader of parameter files does.
class Events
{
public:
  explicit Events(const std::string & path)
  : path_(path), bytes_(read_file(path, kMaxBytes, "a PID file"))
  {
    yaml_parser_initialize(&parser_);
    yaml_parser_set_input_string(
      &parser_, reinterpret_cast<const unsigned char *>(bytes_.data()), bytes_.size());
  }
  Events(const Events &) = delete;
  Events & operator=(const Events &) = delete;
  ~Events()
  {
    yaml_event_delete(&event_);
    yaml_parser_delete(&parser_);
  }

  yaml_event_type_t next()
  {
    yaml_event_delete(&event_);
    if (yaml_parser_parse(&parser_, &event_))
    {
      return event_.type;
    }
    if (parser_.error == YAML_READER_ERROR || !parser_.problem)
    {
      throw std::runtime_error(path_ + " is not YAML text. Save it as UTF-8.");
    }
    throw std::runtime_error(
      place(parser_.problem_mark) + ": not valid YAML: " + parser_.problem +
      ". Check the colons, and indent with spaces.");
  }

  void require(bool in_shape) const
  {
    if (!in_shape && bytes_.find("\xC2\xA0") != std::string::npos)
    {
      throw std::runtime_error(
        where() + ": not a PID file. Replace its non-breaking spaces with plain ones.");
    }
    if (!in_shape)
    {
      throw std::runtime_error(
        where() +
        ": not a PID file: it must hold one \"/**:\", with \"ros__parameters:\" indented below it "
        "and the gains below that, as in \"kp: 2.0\". Make one with: agribot tune");
    }
  }

  void expect(yaml_event_type_t type) { require(next() == type); }
  bool is_scalar() const { return event_.type == YAML_SCALAR_EVENT; }
  bool is_plain() const
  {
    return is_scalar() && event_.data.scalar.style == YAML_PLAIN_SCALAR_STYLE &&
           !event_.data.scalar.tag;
  }
  std::string text() const
  {
    return {reinterpret_cast<const char *>(event_.data.scalar.value), event_.data.scalar.length};
  }
  std::string where() const { return place(event_.start_mark); }

private:
  std::string place(const yaml_mark_t & mark) const
  {
    return path_ + ":" + std::to_string(mark.line + 1);
  }

  std::string path_;
  std::string bytes_;
  yaml_parser_t parser_{};
  yaml_event_t event_{};
};

class PidLaw : public ControlLaw
{
public:
  PidLaw(const PidGains & gains, double rate, std::size_t size)
  : rate_(rate), joints_(size, Pid(gains, 1.0 / rate))
  {
  }

  double control_rate() const override { return rate_; }

  void reset() override
  {
    for (Pid & pid : joints_)
    {
      pid.reset();
    }
  }

  void step(const Signals & signals, std::vector<double> & duty) override
  {
    for (std::size_t i = 0; i < joints_.size(); ++i)
    {
      duty[i] = joints_[i].update(signals.position[i], signals.velocity[i], signals.reference[i]);
    }
  }

private:
  double rate_;
  std::vector<Pid> joints_;
};

}  // namespace

PidValues read_pid(const std::string & path)
{
  Events events(path);
  events.expect(YAML_STREAM_START_EVENT);
  events.expect(YAML_DOCUMENT_START_EVENT);
  // The parameters sit under one node name, which may be nested in namespaces.
  int depth = 0;
  do
  {
    events.require(++depth <= kMaxDepth);
    events.expect(YAML_MAPPING_START_EVENT);
    events.expect(YAML_SCALAR_EVENT);
  } while (events.text() != "ros__parameters");
  events.require(depth > 1);
  events.expect(YAML_MAPPING_START_EVENT);

  PidValues values;
  while (events.next() != YAML_MAPPING_END_EVENT)
  {
    events.require(events.is_scalar());
    const std::string name = events.text();
    const std::string where = events.where();
    events.next();
    const double value = events.is_plain() ? plain_number(events.text()) : kUnknown;
    if (!values.emplace(name, value).second)
    {
      throw std::runtime_error(where + ": " + name + " is set twice. Keep one of them.");
    }
    check_value(name, value, where);
  }
  while (depth-- > 0)
  {
    events.expect(YAML_MAPPING_END_EVENT);
  }
  events.expect(YAML_DOCUMENT_END_EVENT);
  events.expect(YAML_STREAM_END_EVENT);
  return values;
}

std::unique_ptr<ControlLaw> make_pid(
  const PidValues & values, std::size_t size, const std::string & source)
{
  for (const char * name : {"format", "control_rate", "kp"})
  {
    if (!values.count(name))
    {
      throw std::runtime_error(
        source + " has no " + name + ". Add it, or make a file with: agribot tune");
    }
  }
  for (const auto & [name, value] : values)
  {
    check_value(name, value, source);
  }
  PidGains gains;
  for (const Key & key : kKeys)
  {
    if (key.gain && values.count(key.name))
    {
      gains.*key.gain = values.at(key.name);
    }
  }
  return std::make_unique<PidLaw>(gains, values.at("control_rate"), size);
}

}  // namespace agribot_controllers
