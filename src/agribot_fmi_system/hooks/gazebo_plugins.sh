# The same as gazebo_plugins.dsv, for tools that source one package, as colcon test does.
ament_prepend_unique_value GZ_SIM_SYSTEM_PLUGIN_PATH "$AMENT_CURRENT_PREFIX/lib"
