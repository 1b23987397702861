<library path="agribot_gazebo_fmu_system">
  <class name="agribot_fmi_system/GazeboFmuSystem" type="agribot_fmi_system::GazeboFmuSystem"
         base_class_type="gz_ros2_control::GazeboSimSystemInterface">
    <description>The Gazebo joints that the FmuActuators system drives.</description>
  </class>
</library>
