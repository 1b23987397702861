# What the steering plugins share.
set(ros_dependencies diagnostic_msgs hardware_interface pluginlib rclcpp rclcpp_lifecycle
  sensor_msgs std_srvs)
foreach(dependency ${ros_dependencies})
  find_package(${dependency} REQUIRED)
endforeach()

add_library(agribot_steering_port SHARED
  src/ros2_control/steering_port.cpp src/ros2_control/steering_reporter.cpp)
# Parsing the ROS headers takes most of the time, so parse them once.
set_target_properties(agribot_steering_port PROPERTIES UNITY_BUILD ON)
target_link_libraries(agribot_steering_port
  PUBLIC agribot_hardware_core hardware_interface::hardware_interface
    rclcpp::rclcpp rclcpp_lifecycle::rclcpp_lifecycle
  PRIVATE ${diagnostic_msgs_TARGETS} ${sensor_msgs_TARGETS} ${std_srvs_TARGETS})
install(TARGETS agribot_steering_port EXPORT ${PROJECT_NAME} LIBRARY DESTINATION lib)
ament_export_dependencies(hardware_interface pluginlib rclcpp rclcpp_lifecycle)
