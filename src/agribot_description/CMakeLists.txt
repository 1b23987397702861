cmake_minimum_required(VERSION 3.24)
project(agribot_description LANGUAGES NONE)

include(package.cmake)
agribot_begin_package()
install(DIRECTORY config urdf worlds DESTINATION share/${PROJECT_NAME})
# Python finds them beside itself, as it does in the wheel.
install(DIRECTORY config urdf worlds DESTINATION ${PYTHON_INSTALL_DIR}/${PROJECT_NAME}/share)

agribot_end_package(CONFIG_EXTRAS package.cmake)
