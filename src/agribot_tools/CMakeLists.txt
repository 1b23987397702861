cmake_minimum_required(VERSION 3.24)
project(agribot_tools LANGUAGES NONE)

find_package(agribot_description REQUIRED)
agribot_begin_package()
install(PROGRAMS scripts/agribot DESTINATION bin)
install(PROGRAMS scripts/agribot DESTINATION lib/${PROJECT_NAME})

agribot_end_package()
