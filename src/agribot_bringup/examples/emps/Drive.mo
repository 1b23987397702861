model Drive "Motor and friction of the EMPS positioning drive. Its mass is the joint's load."
  parameter Real full_force(unit = "N") = 351.5065 "At full duty, which is 10 V";
  parameter Real viscous_friction(unit = "N.s/m", min = 0) = 100;
  parameter Real coulomb_friction(unit = "N", min = 0) = 40;
  parameter Real force_offset(unit = "N") = 0;
  constant Real slip_speed(unit = "m/s") = 1e-3 "Over which friction changes its sign";
  input Real actuatorInput(start = 0);
  input Real jointVelocity(unit = "m/s", start = 0);
  output Real jointTorque(unit = "N");
equation
  jointTorque = full_force * actuatorInput - viscous_friction * jointVelocity
    - coulomb_friction * tanh(jointVelocity / slip_speed) - force_offset;
end Drive;
