cmake_minimum_required(VERSION 3.24)
project(agribot_rl LANGUAGES NONE)

find_package(agribot_description REQUIRED)
agribot_begin_package()

agribot_end_package()
