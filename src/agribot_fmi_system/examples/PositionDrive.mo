model PositionDrive "A steering drive that holds its own load. The joint follows its angle."
  //   agribot fmu build PositionDrive.mo --out drive.fmu
  // position_drive.yaml maps its names. All values are assumed.

  input Real pwm(start = 0) "Duty cycle, from -1 to 1";
  output Real angle(unit = "deg") "Steering angle";
  output Boolean atStop "Whether it is against an end stop";

  parameter Real startAngle(unit = "deg") = 0 "The host sets this for each episode";
  parameter Real full_speed(unit = "deg/s", min = 1, max = 360) = 40 "Speed at full duty";
  parameter Real lag(unit = "s", min = 0.002, max = 2) = 0.1 "Time constant of drive and load";
  parameter Real stop(unit = "deg", min = 1, max = 180) = 120 "End stops, either way";

protected
  Real speed(unit = "deg/s", start = 0, fixed = true);

initial equation
  angle = startAngle;

equation
  lag * der(speed) = full_speed * pwm - speed;
  atStop = (angle >= stop and speed > 0) or (angle <= -stop and speed < 0);
  der(angle) = if atStop then 0 else speed;
end PositionDrive;
