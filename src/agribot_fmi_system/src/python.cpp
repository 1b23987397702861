#include <pybind11/numpy.h>
#include <pybind11/pybind11.h>
#include <pybind11/stl.h>

#include "agribot_fmi_system/fmu_run.hpp"
#include "agribot_fmi_system/rig.hpp"
#include "agribot_fmi_system/shared_joint.hpp"
#include "agribot_fmi_system/shared_vehicle.hpp"

namespace py = pybind11;
using namespace agribot_fmi_system;
using Array = py::array_t<double, py::array::c_style | py::array::forcecast>;

static void require_rows(const Array & inputs, std::size_t rows, const FmuRun & run)
{
  if (static_cast<std::size_t>(inputs.size()) != rows * run.input_width())
  {
    throw std::invalid_argument("Give one row of inputs for each step.");
  }
}

PYBIND11_MODULE(_core, module)
{
  // To Python, an FMU that fails is bad input like any other.
  static const py::handle fmu_error =
    py::exception<FmuError>(
      module, "FmuError", py::module_::import("agribot_description.errors").attr("InputError"))
      .release();
  py::register_exception_translator(
    [](std::exception_ptr thrown)
    {
      try
      {
        std::rethrow_exception(thrown);
      }
      catch (const FmuError & error)
      {
        // An FMU's log may be in any encoding.
        const auto text = py::bytes(error.what()).attr("decode")("utf-8", "replace");
        PyErr_SetObject(fmu_error.ptr(), text.ptr());
      }
    });

  py::class_<FmuRun>(module, "FmuRun")
    .def(py::init<const std::string &, const FmuRun::Names &, const FmuRun::Names &>())
    .def_property_readonly("ended", &FmuRun::ended)
    .def(
      "start",
      [](FmuRun & run, const Array & inputs)
      {
        require_rows(inputs, 1, run);
        Array outputs({std::size_t{1}, run.output_width()});
        run.start(inputs.data(), outputs.mutable_data());
        return outputs;
      })
    .def(
      "advance",
      [](FmuRun & run, const Array & times, const Array & inputs)
      {
        const auto count = static_cast<std::size_t>(times.size());
        require_rows(inputs, count, run);
        Array outputs({count, run.output_width()});
        const auto rows = run.advance(times.data(), count, inputs.data(), outputs.mutable_data());
        outputs.resize({rows, run.output_width()});
        return outputs;
      });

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
      py::init([](Settings::Values values) { return std::make_shared<RigAxis>(Settings(values)); }))
    .def(
      "follow",
      [](RigAxis & axis, const Array & duty, std::size_t steps)
      {
        Array angles(duty.size());
        axis.follow(
          duty.data(), static_cast<std::size_t>(duty.size()), steps, angles.mutable_data());
        return angles;
      })
    .def(
      "predict",
      [](RigAxis & axis, const Array & duty, std::size_t steps)
      {
        if (duty.ndim() != 2)
        {
          throw std::invalid_argument("Give one row of duties for each plan.");
        }
        const auto plans = static_cast<std::size_t>(duty.shape(0));
        const auto count = static_cast<std::size_t>(duty.shape(1));
        Array angles({plans, count});
        axis.predict(duty.data(), plans, count, steps, angles.mutable_data());
        return angles;
      });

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

  py::class_<SharedVehicle, std::shared_ptr<SharedVehicle>>(module, "SharedVehicle")
    .def_readwrite("wheel_commands", &SharedVehicle::wheel_commands)
    .def_readonly("wheel_angles", &SharedVehicle::wheel_angles)
    .def_readonly("wheel_speeds", &SharedVehicle::wheel_speeds)
    .def_readonly("wheel_loads", &SharedVehicle::wheel_loads)
    .def_readonly("truth", &SharedVehicle::truth)
    .def_readonly("gnss", &SharedVehicle::gnss)
    .def_readonly("imu", &SharedVehicle::imu)
    .def_readonly("torques", &SharedVehicle::torques);
  module.def("find_shared_vehicle", &find_shared_vehicle);
}
