#include <pybind11/pybind11.h>
#include <pybind11/stl.h>

#include "agribot_controllers/joint_steering.hpp"
#include "agribot_controllers/transit_estimator.hpp"

namespace py = pybind11;

namespace agribot_controllers
{
namespace
{

/// A law that is a _Law of runner.py.
class PythonLaw : public ControlLaw
{
public:
  explicit PythonLaw(py::object law) : law_(std::move(law)) {}

  double control_rate() const override { return law_.attr("control_rate").cast<double>(); }
  Range range() const override { return law_.attr("range").cast<Range>(); }
  void reset() override { law_.attr("reset")(); }
  void step(const Signals & signals, std::vector<double> & duty) override
  {
    duty = law_
             .attr("step")(
               signals.position, signals.velocity, signals.reference, signals.applied_duty_cycle)
             .cast<std::vector<double>>();
  }
  std::vector<std::string> estimate_names() const override
  {
    return law_.attr("estimate_names").cast<std::vector<std::string>>();
  }
  double estimate(std::size_t joint, std::size_t index) const override
  {
    return law_.attr("estimate")(joint, index).cast<double>();
  }

private:
  py::object law_;
};

void bind_health(py::module_ & module)
{
  using Report = HealthMonitor::Report;
  py::class_<Report>(module, "HealthReport")
    .def_readonly("level", &Report::level)
    .def_readonly("message", &Report::message)
    .def_readonly("values", &Report::values)
    .def_readonly("new_problem", &Report::new_problem);

  py::class_<HealthMonitor>(module, "HealthMonitor")
    .def(py::init<>())
    .def(
      "observe",
      [](HealthMonitor & self, const JointSteering & steering)
      {
        self.set(steering.condition());
        self.show(steering.laws().estimates());
      })
    .def("activate", &HealthMonitor::activate)
    .def("stop", &HealthMonitor::stop)
    .def("count_rejection", &HealthMonitor::count_rejection)
    .def("report", &HealthMonitor::report);
}

}  // namespace

void bind_steering(py::module_ & module)
{
  using Joints = std::vector<JointSetup>;
  using Laws = std::shared_ptr<LawSet>;
  using Limits = std::shared_ptr<ReferenceLimits>;

  py::class_<Range>(module, "Range").def(py::init<double, double>());

  py::class_<JointSetup>(module, "JointSetup")
    .def(
      py::init<std::string, std::string, double, double>(), py::arg("name"), py::arg("source"),
      py::arg("lower") = kUnknown, py::arg("upper") = kUnknown)
    .def_readonly("name", &JointSetup::name)
    .def_readonly("source", &JointSetup::source);

  py::class_<LawSet, Laws>(module, "LawSet")
    .def(
      py::init(
        [](const Joints & joints, const py::function & make_law, double update_rate)
        {
          const auto load = [&](const std::string & source, std::size_t size)
          { return std::make_unique<PythonLaw>(make_law(source, size)); };
          return std::make_shared<LawSet>(joints, load, update_rate);
        }))
    .def("trained_ranges", &LawSet::trained_ranges)
    .def("target", &LawSet::target);

  py::class_<ReferenceLimits, Limits>(module, "ReferenceLimits")
    .def(
      py::init<const Joints &, const std::vector<Range> &, const std::map<std::string, Range> &>())
    .def("read", &ReferenceLimits::read);

  py::class_<JointSteering>(module, "JointSteering")
    .def(
      py::init([](const Laws & laws, const Limits & limits, double timeout)
               { return JointSteering({laws, limits, timeout}); }))
    .def(
      "exchange",
      [](JointSteering & self, const Laws & laws, const Limits & limits, double timeout)
      {
        JointSteering::Settings settings{laws, limits, timeout};
        self.exchange(settings);
      })
    .def("restart", &JointSteering::restart)
    .def("set_armed", &JointSteering::set_armed)
    .def("follow", &JointSteering::follow)
    .def("offer", &JointSteering::offer)
    .def("measure", &JointSteering::measure)
    .def("advance", &JointSteering::advance)
    .def("duty", &JointSteering::duty)
    .def("reference", &JointSteering::reference);

  py::class_<TransitEstimator>(module, "TransitEstimator")
    .def(py::init<>())
    .def("update", &TransitEstimator::update)
    .attr("ALWAYS_TRANSIT") = TransitEstimator::kAlwaysTransit;

  bind_health(module);
}

}  // namespace agribot_controllers
