cmake_minimum_required(VERSION 3.24)
project(agribot_bringup LANGUAGES NONE)

find_package(Python3 REQUIRED COMPONENTS Interpreter)
find_package(agribot_description REQUIRED)
agribot_begin_package()
install(PROGRAMS scripts/agribot scripts/manifest_publisher DESTINATION lib/${PROJECT_NAME})
install(DIRECTORY launch rviz urdf DESTINATION share/${PROJECT_NAME})

# The xacro macro's default valve. A robot's own computer has no FMPy, and so no FMU to prepare.
execute_process(COMMAND ${Python3_EXECUTABLE} -c "import fmpy" RESULT_VARIABLE no_fmpy ERROR_QUIET)
if(DEFINED ENV{ROS_DISTRO} AND NOT no_fmpy)
  install(CODE "execute_process(COMMAND_ERROR_IS_FATAL ANY COMMAND \"${Python3_EXECUTABLE}\"
    \"${CMAKE_CURRENT_SOURCE_DIR}/scripts/prepare_built_in_valve.py\"
    \"\$ENV{DESTDIR}\${CMAKE_INSTALL_PREFIX}/share/${PROJECT_NAME}/valve\")")
endif()

# ros2 launch runs on ROS's own Python, whatever environment is active. Sourcing a workspace that
# was built in a virtual environment therefore puts that one's packages on the path.
if(EXISTS ${Python3_SITELIB}/../../../pyvenv.cfg)
  ament_environment_hooks(hooks/virtual_environment.sh.in hooks/virtual_environment.dsv.in)
endif()

agribot_end_package()
