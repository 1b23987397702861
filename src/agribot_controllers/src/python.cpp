#include <pybind11/numpy.h>
#include <pybind11/pybind11.h>

#include <vector>

#include "agribot_controllers/pid.hpp"
#include "agribot_controllers/steering_loop.hpp"

namespace py = pybind11;
using agribot_controllers::Pid;
using agribot_controllers::PidGains;
using agribot_controllers::SteeringLoop;
using Array = py::array_t<double, py::array::c_style | py::array::forcecast>;
using Batch = std::vector<Pid>;

PYBIND11_MODULE(_core, module)
{
  py::class_<PidGains>(module, "PidGains")
    .def(py::init<>())
    .def_readwrite("kp", &PidGains::kp)
    .def_readwrite("ki", &PidGains::ki)
    .def_readwrite("kd", &PidGains::kd)
    .def_readwrite("derivative_filter", &PidGains::derivative_filter)
    .def_readwrite("integral_limit", &PidGains::integral_limit)
    .def_readwrite("dead_band_positive", &PidGains::dead_band_positive)
    .def_readwrite("dead_band_negative", &PidGains::dead_band_negative)
    .def_readwrite("dead_band_ramp", &PidGains::dead_band_ramp)
    .def_readwrite("tolerance", &PidGains::tolerance);

  py::class_<Batch>(module, "PidBatch")
    .def(
      py::init([](const PidGains & gains, double period, std::size_t size)
               { return Batch(size, Pid(gains, period)); }))
    .def(
      "update",
      [](Batch & batch, const Array & position, const Array & velocity, const Array & reference)
      {
        const auto size = static_cast<py::ssize_t>(batch.size());
        if (position.size() != size || velocity.size() != size || reference.size() != size)
        {
          throw std::invalid_argument("Each input needs as many values as reset() was told.");
        }
        Array duty(size);
        for (std::size_t i = 0; i < batch.size(); ++i)
        {
          duty.mutable_data()[i] =
            batch[i].update(position.data()[i], velocity.data()[i], reference.data()[i]);
        }
        return duty;
      });

  py::enum_<SteeringLoop::Action>(module, "Action")
    .value("CLOSE", SteeringLoop::Action::kClose)
    .value("START", SteeringLoop::Action::kStart)
    .value("STEP", SteeringLoop::Action::kStep)
    .value("KEEP", SteeringLoop::Action::kKeep);

  py::class_<SteeringLoop>(module, "SteeringLoop")
    .def(py::init<std::size_t, double, double>())
    .def("restart", &SteeringLoop::restart)
    .def("set_reference", &SteeringLoop::set_reference)
    .def("measure", &SteeringLoop::measure)
    .def("advance", &SteeringLoop::advance)
    .def("measured", &SteeringLoop::measured)
    .def(
      "signals",
      [](const SteeringLoop & loop)
      {
        const auto copy = [](const std::vector<double> & values)
        { return Array(static_cast<py::ssize_t>(values.size()), values.data()); };
        const auto & all = loop.signals();
        return py::make_tuple(
          copy(all.position), copy(all.velocity), copy(all.reference),
          copy(all.applied_duty_cycle));
      });
}
