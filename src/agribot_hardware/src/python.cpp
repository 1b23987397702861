#include <pybind11/pybind11.h>
#include <pybind11/stl.h>

#include "agribot_hardware/command_guard.hpp"
#include "agribot_hardware/velocity_estimator.hpp"

namespace py = pybind11;
using namespace agribot_hardware;

PYBIND11_MODULE(_core, module)
{
  py::class_<CommandGuard>(module, "CommandGuard")
    .def(py::init([](Settings::Values values) { return CommandGuard(Settings(values)); }))
    .def("reset", &CommandGuard::reset)
    .def("observe", &CommandGuard::observe)
    .def("apply", &CommandGuard::apply);
  py::class_<VelocityEstimator>(module, "VelocityEstimator")
    .def(py::init([](Settings::Values values) { return VelocityEstimator(Settings(values)); }))
    .def("reset", &VelocityEstimator::reset)
    .def("update", &VelocityEstimator::update);
}
