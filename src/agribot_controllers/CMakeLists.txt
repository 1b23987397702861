cmake_minimum_required(VERSION 3.24)
project(agribot_controllers LANGUAGES C CXX)

find_package(agribot_description REQUIRED)
agribot_begin_package()

include(core.cmake)
install(DIRECTORY include/ DESTINATION include/${PROJECT_NAME})
install(DIRECTORY ${PROJECT_NAME}/c/ DESTINATION include/${PROJECT_NAME} FILES_MATCHING PATTERN *.h)
install(TARGETS ${PROJECT_NAME}_core EXPORT ${PROJECT_NAME} ARCHIVE DESTINATION lib)
ament_export_targets(${PROJECT_NAME})

if(DEFINED ENV{ROS_DISTRO})
  include(plugins.cmake)
else()
  message(STATUS "ROS 2 is not sourced, so the ros2_control plugins are left out.")
endif()

agribot_end_package()
