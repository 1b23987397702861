#include <pybind11/numpy.h>
#include <pybind11/pybind11.h>
#include <pybind11/stl.h>

#include "agribot_fmi_system/rig.hpp"
#include "agribot_fmi_system/shared_joint.hpp"

namespace py = pybind11;
using namespace agribot_fmi_system;
using Array = py::array_t<double, py::array::c_style | py::array::forcecast>;

PYBIND11_MODULE(_core, module)
{
  // To Python, an FMU that fails is bad input like any other.
  py::register_exception<FmuError>(
    module, "FmuError", py::module_::import("agribot_description.errors").attr("InputError"));

  py::class_<SteeringAxis, std::shared_ptr<SteeringAxis>>(module, "SteeringAxis")
    .def(
      "reset",
      [](SteeringAxis & axis, double position, double scrub, std::uint32_t seed, Parameters values)
      { axis.reset({position, scrub, seed, std::move(values)}); })
    .def("command", &SteeringAxis::command)
    .def(
      "sample",
      [](SteeringAxis & axis, double period)
      {
        Array channels(static_cast<py::ssize_t>(axis.channel_count()));
        axis.sample(period, channels.mutable_data());
        return channels;
      });

  py::class_<RigAxis, SteeringAxis, std::shared_ptr<RigAxis>>(module, "RigAxis")
    .def(
      py::init([](Settings::Values values)
               { return std::make_shared<RigAxis>(Settings(values)); }));

  py::class_<Rig>(module, "Rig")
    .def(py::init<std::vector<std::shared_ptr<RigAxis>>, std::size_t, std::size_t>())
    .def(
      "run",
      [](Rig & rig, const Array & duty, std::size_t cycles)
      {
        const bool each_cycle = duty.ndim() == 2 && cycles > 0 &&
                                static_cast<std::size_t>(duty.shape(0)) == cycles &&
                                static_cast<std::size_t>(duty.shape(1)) == rig.size();
        if (!each_cycle && static_cast<std::size_t>(duty.size()) != rig.size())
        {
          throw std::invalid_argument("Give one duty for each axis of the rig.");
        }
        Array samples({cycles, rig.size(), rig.channel_count()});
        double * out = samples.mutable_data();
        {
          const py::gil_scoped_release release;
          rig.run(duty.data(), cycles, out, each_cycle);
        }
        return samples;
      });

  py::class_<SharedJoint, SteeringAxis, std::shared_ptr<SharedJoint>>(module, "SharedJoint")
    .def_readonly("error", &SharedJoint::error)
    .def_property_readonly("busy", [](const SharedJoint & joint) { return seconds(joint.busy); });
  module.def("find_shared_joint", &find_shared_joint);
}
