#include "files/policy_file.hpp"

#include <onnxruntime_cxx_api.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <optional>
#include <sstream>
#include <stdexcept>
#include <vector>

#include "files/file_text.hpp"

namespace agribot_controllers
{
namespace
{

constexpr std::size_t kMaxBytes = 64 << 20;
constexpr std::int64_t kMaxStateSize = 1 << 16;
constexpr std::size_t kMaxTraceSteps = 10000;
constexpr double kTraceTolerance = 1e-4;
constexpr std::array<const char *, 4> kSignals = {
  "position", "velocity", "reference", "applied_duty_cycle"};
constexpr std::size_t kTraceColumns = kSignals.size() + 1;

struct Layout
{
  std::array<bool, kSignals.size()> reads{};
  std::size_t state_size = 0;
};

/// The graph's tensors for one batch size, bound once.
class Batch
{
public:
  Batch(Ort::Session & session, const Layout & layout, std::size_t size)
  : session_(session),
    binding_(session),
    state_(size * layout.state_size),
    next_state_(state_.size()),
    duty_(size)
  {
    const auto memory = Ort::MemoryInfo::CreateCpu(OrtDeviceAllocator, OrtMemTypeDefault);
    const auto tensor = [&](std::vector<float> & values)
    {
      const std::array<std::int64_t, 2> shape = {
        static_cast<std::int64_t>(size), static_cast<std::int64_t>(values.size() / size)};
      return Ort::Value::CreateTensor<float>(memory, values.data(), values.size(), shape.data(), 2);
    };
    for (std::size_t i = 0; i < kSignals.size(); ++i)
    {
      signals_[i].resize(size);
      if (layout.reads[i])
      {
        binding_.BindInput(kSignals[i], tensor(signals_[i]));
      }
    }
    binding_.BindInput("state", tensor(state_));
    binding_.BindOutput("duty_cycle", tensor(duty_));
    binding_.BindOutput("next_state", tensor(next_state_));
  }

  void reset() { std::fill(state_.begin(), state_.end(), 0.0F); }
  std::vector<float> & signal(std::size_t index) { return signals_[index]; }

  const std::vector<float> & run()
  {
    session_.Run(options_, binding_);
    std::copy(next_state_.begin(), next_state_.end(), state_.begin());
    return duty_;
  }

private:
  Ort::Session & session_;
  Ort::RunOptions options_;
  Ort::IoBinding binding_;
  std::array<std::vector<float>, kSignals.size()> signals_;
  std::vector<float> state_;
  std::vector<float> next_state_;
  std::vector<float> duty_;
};

class Policy : public ControlLaw
{
public:
  Policy(const std::string & path, std::size_t size) : path_(path)
  {
    open(read_file(path, kMaxBytes, "a policy"));
    if (const std::string format = metadata("format"); format != "1")
    {
      throw std::runtime_error(
        path + " has format " + format + ", and this release reads format 1. Update Agribot.");
    }
    check_tensors();
    rate_ = number("control_rate", metadata("control_rate"));
    range_ = {
      number("min_angle", metadata("min_angle")), number("max_angle", metadata("max_angle"))};
    const std::vector<double> trace = read_trace();
    if (!(rate_ > 0.0 && range_.lower < range_.upper && !trace.empty()))
    {
      throw unusable("its control rate, angle range or trace is empty");
    }
    // The last replay also takes ONNX Runtime's slow first runs out of the control loop.
    for (const std::size_t rows : {std::size_t{1}, std::size_t{2}, size})
    {
      batch_.emplace(session_, layout_, rows);
      replay(trace);
    }
    batch_->reset();
  }

  double control_rate() const override { return rate_; }
  Range range() const override { return range_; }
  bool reads_applied_duty() const override { return layout_.reads.back(); }
  void reset() override { batch_->reset(); }

  void step(const Signals & signals, std::vector<double> & duty) override
  {
    const std::array values = {
      &signals.position, &signals.velocity, &signals.reference, &signals.applied_duty_cycle};
    for (std::size_t i = 0; i < values.size(); ++i)
    {
      std::transform(
        values[i]->begin(), values[i]->end(), batch_->signal(i).begin(),
        [](double value) { return static_cast<float>(value); });
    }
    const auto & result = batch_->run();
    std::copy(result.begin(), result.end(), duty.begin());
  }

private:
  std::runtime_error unusable(const std::string & problem) const
  {
    return std::runtime_error(
      path_ + " is not a usable policy: " + problem + ". Make one with: agribot train");
  }

  void open(const std::string & model)
  {
    environment_.DisableTelemetryEvents();
    Ort::SessionOptions options;
    // The default pool of spinning threads can starve a control loop.
    options.SetIntraOpNumThreads(1).SetInterOpNumThreads(1);
    options.SetLogSeverityLevel(ORT_LOGGING_LEVEL_FATAL);
    try
    {
      session_ = Ort::Session(environment_, model.data(), model.size(), options);
    }
    catch (const Ort::Exception & error)
    {
      throw unusable(std::string("it cannot be loaded as ONNX (") + error.what() + ")");
    }
  }

  std::string metadata(const std::string & key) const
  {
    Ort::AllocatorWithDefaultOptions allocator;
    const auto value =
      session_.GetModelMetadata().LookupCustomMetadataMapAllocated(key.c_str(), allocator);
    if (!value)
    {
      throw unusable("its metadata has no \"" + key + "\"");
    }
    return value.get();
  }

  double number(const std::string & key, const std::string & text) const
  {
    const double value = plain_number(text);
    if (std::isnan(value))
    {
      throw unusable("\"" + key + "\" in its metadata holds something that is not a number");
    }
    return value;
  }

  std::vector<double> read_trace() const
  {
    std::vector<double> trace;
    std::istringstream words(metadata("trace"));
    for (std::string word; trace.size() <= kMaxTraceSteps * kTraceColumns && words >> word;)
    {
      trace.push_back(number("trace", word));
    }
    if (trace.size() % kTraceColumns != 0)
    {
      throw unusable("its trace must have 5 numbers a step, and at most 10000 steps");
    }
    return trace;
  }

  void check_tensors()
  {
    Ort::AllocatorWithDefaultOptions allocator;
    for (std::size_t i = 0; i < session_.GetInputCount(); ++i)
    {
      const std::string name = session_.GetInputNameAllocated(i, allocator).get();
      const auto signal = std::find(kSignals.begin(), kSignals.end(), name);
      const bool is_state = name == "state";
      if (signal == kSignals.end() && !is_state)
      {
        throw unusable("it has the unknown input \"" + name + "\"");
      }
      const Ort::TypeInfo type = session_.GetInputTypeInfo(i);
      const bool floats =
        type.GetONNXType() == ONNX_TYPE_TENSOR &&
        type.GetTensorTypeAndShapeInfo().GetElementType() == ONNX_TENSOR_ELEMENT_DATA_TYPE_FLOAT;
      const auto shape =
        floats ? type.GetTensorTypeAndShapeInfo().GetShape() : std::vector<std::int64_t>();
      if (
        shape.size() != 2 || shape[0] >= 0 || shape[1] < 1 ||
        shape[1] > (is_state ? kMaxStateSize : 1))
      {
        throw unusable("\"" + name + "\" must be float32 [batch, " + (is_state ? "S]" : "1]"));
      }
      if (is_state)
      {
        layout_.state_size = static_cast<std::size_t>(shape[1]);
      }
      else
      {
        layout_.reads[static_cast<std::size_t>(signal - kSignals.begin())] = true;
      }
    }
    if (layout_.state_size == 0)
    {
      throw unusable("it has no \"state\"");
    }
    for (const std::string name : {"duty_cycle", "next_state"})
    {
      bool found = false;
      for (std::size_t i = 0; i < session_.GetOutputCount(); ++i)
      {
        found = found || name == session_.GetOutputNameAllocated(i, allocator).get();
      }
      if (!found)
      {
        throw unusable("it has no \"" + name + "\"");
      }
    }
  }

  void replay(const std::vector<double> & trace)
  try
  {
    for (std::size_t step = 0; step < trace.size() / kTraceColumns; ++step)
    {
      const double * row = &trace[step * kTraceColumns];
      for (std::size_t i = 0; i < kSignals.size(); ++i)
      {
        std::fill(batch_->signal(i).begin(), batch_->signal(i).end(), static_cast<float>(row[i]));
      }
      const double expected = row[kSignals.size()];
      for (const double duty : batch_->run())
      {
        if (!(std::abs(duty - expected) <= kTraceTolerance))
        {
          throw unusable(
            "at step " + std::to_string(step) + " of its self-check it gives " +
            std::to_string(duty) + ", not " + std::to_string(expected));
        }
      }
    }
  }
  catch (const Ort::Exception & error)
  {
    throw unusable(std::string("it fails on its own trace (") + error.what() + ")");
  }

  std::string path_;
  Ort::Env environment_{ORT_LOGGING_LEVEL_FATAL, "agribot"};
  Ort::Session session_{nullptr};
  Layout layout_;
  std::optional<Batch> batch_;
  double rate_ = 0.0;
  Range range_;
};

}  // namespace

std::unique_ptr<ControlLaw> load_policy(const std::string & path, std::size_t size)
{
  return std::make_unique<Policy>(path, size);
}

}  // namespace agribot_controllers
