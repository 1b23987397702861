# The ROS-free core and its Python module. Both ament and the wheel's build include this file.
add_library(agribot_hardware_core STATIC
  ${CMAKE_CURRENT_LIST_DIR}/src/command_guard.cpp
  ${CMAKE_CURRENT_LIST_DIR}/src/fault.cpp
  ${CMAKE_CURRENT_LIST_DIR}/src/interlock.cpp
  ${CMAKE_CURRENT_LIST_DIR}/src/settings.cpp
  ${CMAKE_CURRENT_LIST_DIR}/src/velocity_estimator.cpp)
target_compile_features(agribot_hardware_core PUBLIC cxx_std_17)
set_target_properties(agribot_hardware_core PROPERTIES POSITION_INDEPENDENT_CODE ON)
target_include_directories(agribot_hardware_core PUBLIC
  $<BUILD_INTERFACE:${CMAKE_CURRENT_LIST_DIR}/include> $<INSTALL_INTERFACE:include/agribot_hardware>)

pybind11_add_module(agribot_hardware_python NO_EXTRAS ${CMAKE_CURRENT_LIST_DIR}/src/python.cpp)
target_link_libraries(agribot_hardware_python PRIVATE agribot_hardware_core)
set_target_properties(agribot_hardware_python PROPERTIES
  OUTPUT_NAME _core LIBRARY_OUTPUT_DIRECTORY agribot_hardware)
install(TARGETS agribot_hardware_python DESTINATION ${PYTHON_INSTALL_DIR}/agribot_hardware)
add_library(agribot_hardware::agribot_hardware_core ALIAS agribot_hardware_core)
