# What the CMakeLists.txt of all our packages share. find_package(agribot_description) brings it.

# Installs the Python package. One with C++ also gets pybind11 and the warnings.
macro(agribot_begin_package)
  if(CMAKE_CXX_COMPILER_LOADED)
    find_package(Python3 REQUIRED COMPONENTS Interpreter Development.Module)
    # pybind11 from pip has no CMake package on the search path.
    find_package(pybind11 CONFIG REQUIRED HINTS ${Python3_SITELIB}/pybind11)
    add_compile_options(-Wall -Wextra -Wpedantic -Wshadow -Wconversion)
  endif()
  find_package(ament_cmake REQUIRED)
  find_package(ament_cmake_python REQUIRED)
  ament_python_install_package(${PROJECT_NAME})
endmacro()

# Registers the tests, and passes its arguments to ament_package.
macro(agribot_end_package)
  if(BUILD_TESTING AND EXISTS ${PROJECT_SOURCE_DIR}/test)
    find_package(ament_cmake_pytest REQUIRED)
    ament_add_pytest_test(pytest test TIMEOUT 5400 ENV PYTEST_DISABLE_PLUGIN_AUTOLOAD=1)
  endif()
  ament_package(${ARGN})
endmacro()
