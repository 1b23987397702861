cmake_minimum_required(VERSION 3.24)
project(file_transport LANGUAGES C CXX)

find_package(ament_cmake REQUIRED)
find_package(agribot_hardware REQUIRED)
find_package(pluginlib REQUIRED)

add_library(file_transport SHARED file_transport.cpp)
target_link_libraries(file_transport PRIVATE
  agribot_hardware::agribot_hardware_core pluginlib::pluginlib)
install(TARGETS file_transport LIBRARY DESTINATION lib)
pluginlib_export_plugin_description_file(agribot_hardware plugins.xml)

ament_package()
