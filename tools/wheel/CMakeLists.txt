# Builds the ROS-free cores for pip. See pyproject.toml.
cmake_minimum_required(VERSION 3.24)
project(agribot LANGUAGES C CXX)

find_package(Python3 REQUIRED COMPONENTS Interpreter Development.Module)
find_package(pybind11 CONFIG REQUIRED)

set(sources ${CMAKE_CURRENT_LIST_DIR}/../../src)
set(PYTHON_INSTALL_DIR .)
set(AGRIBOT_FMI_LINKAGE STATIC)
include(${sources}/agribot_hardware/core.cmake)
include(${sources}/agribot_fmi_system/core.cmake)
include(${sources}/agribot_controllers/core.cmake)

foreach(folder config urdf worlds)
  install(DIRECTORY ${sources}/agribot_description/${folder} DESTINATION agribot_description/share)
endforeach()
