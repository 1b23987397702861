cmake_minimum_required(VERSION 3.24)
project(agribot_hardware LANGUAGES C CXX)

find_package(agribot_description REQUIRED)
agribot_begin_package()

include(core.cmake)
install(DIRECTORY config DESTINATION share/${PROJECT_NAME})
install(DIRECTORY include/ DESTINATION include/${PROJECT_NAME})
install(DIRECTORY ${hardware_c}/ DESTINATION include/${PROJECT_NAME} FILES_MATCHING PATTERN *.h)
install(TARGETS ${PROJECT_NAME}_core EXPORT ${PROJECT_NAME} ARCHIVE DESTINATION lib)
if(DEFINED ENV{ROS_DISTRO})
  include(ros2_control.cmake)
endif()
ament_export_targets(${PROJECT_NAME})

agribot_end_package()
