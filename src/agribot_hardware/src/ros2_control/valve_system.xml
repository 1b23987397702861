<library path="agribot_valve_system">
  <class name="agribot_hardware/ValveSystem" type="agribot_hardware::ValveSystem"
         base_class_type="hardware_interface::SystemInterface">
    <description>Hydraulic steering valves on PWM, ISOBUS or a transport plugin.</description>
  </class>
</library>
