cmake_minimum_required(VERSION 3.24)
project(agribot_fmi_system LANGUAGES C CXX)

find_package(agribot_description REQUIRED)
agribot_begin_package()
find_package(agribot_hardware REQUIRED)

# Shared, so that Python and the plugins in one process meet in one registry of joints.
set(AGRIBOT_FMI_LINKAGE SHARED)
include(core.cmake)
if(NOT TARGET agribot_fmi_core)
  ament_package()
  return()
endif()
install(TARGETS agribot_fmi_core LIBRARY DESTINATION lib)

# ROS wraps Gazebo in vendor packages, which put it on the search path.
find_package(gz_sim_vendor QUIET)
find_package(gz-sim8 QUIET)
include(distribution.cmake)
if(gz-sim8_FOUND)
  add_library(agribot_fmu_actuators SHARED src/gazebo/fmu_actuators.cpp)
  target_link_libraries(agribot_fmu_actuators PRIVATE agribot_fmi_core gz-sim8::gz-sim8)
  add_library(agribot_vehicle SHARED src/gazebo/vehicle.cpp)
  target_link_libraries(agribot_vehicle PRIVATE agribot_fmi_core gz-sim8::gz-sim8)
  install(TARGETS agribot_fmu_actuators agribot_vehicle LIBRARY DESTINATION lib)
  ament_environment_hooks(hooks/gazebo_plugins.sh hooks/gazebo_plugins.dsv)
else()
  message(WARNING "Gazebo Harmonic was not found, so only the rig plant is built. "
    "Install ros-jazzy-gz-sim-vendor, or use ./agribot.")
endif()

# agribot_hardware has this target where it was built with ROS.
if(TARGET agribot_hardware::agribot_steering_port)
  find_package(hardware_interface REQUIRED)
  find_package(pluginlib REQUIRED)
  function(add_hardware_plugin name)
    add_library(agribot_${name} SHARED src/ros2_control/${name}.cpp)
    target_link_libraries(agribot_${name} PRIVATE
      agribot_fmi_core agribot_hardware::agribot_steering_port pluginlib::pluginlib ${ARGN})
    install(TARGETS agribot_${name} LIBRARY DESTINATION lib)
  endfunction()
  add_hardware_plugin(fmu_system)
  pluginlib_export_plugin_description_file(hardware_interface src/ros2_control/fmu_system.xml)
  if(gz-sim8_FOUND)
    find_package(gz_ros2_control REQUIRED)
    add_hardware_plugin(gazebo_fmu_system gz-sim8::gz-sim8)
    # Only its headers: its targets would link a plugin library into this one.
    target_include_directories(agribot_gazebo_fmu_system SYSTEM PRIVATE
      ${gz_ros2_control_INCLUDE_DIRS} ${gz_ros2_control_DIR}/../../../include/gz_ros2_control)
    pluginlib_export_plugin_description_file(gz_ros2_control src/ros2_control/gazebo_fmu_system.xml)
  endif()
endif()

agribot_end_package()
