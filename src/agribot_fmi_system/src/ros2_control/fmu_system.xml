<library path="agribot_fmu_system">
  <class name="agribot_fmi_system/FmuSystem" type="agribot_fmi_system::FmuSystem"
         base_class_type="hardware_interface::SystemInterface">
    <description>An actuator FMU on a one-axis load, for each joint.</description>
  </class>
</library>
