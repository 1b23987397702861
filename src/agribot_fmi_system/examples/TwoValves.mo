model TwoValves "Two compensated valves that divide one pump's flow. It serves two joints."
  //   agribot fmu build TwoValves.mo --out two.fmu
  // two_valves.yaml gives each joint its half. All values are assumed.

  input Real left_actuatorInput(start = 0) "Duty cycle, from -1 to 1";
  input Real right_actuatorInput(start = 0) "Duty cycle, from -1 to 1";
  output Real left_valveFlow(unit = "l/min");
  output Real right_valveFlow(unit = "l/min");

  parameter Real left_rated_flow(unit = "l/min", min = 0.1, max = 600) = 10 "Flow at full duty";
  parameter Real right_rated_flow(unit = "l/min", min = 0.1, max = 600) = 10 "Flow at full duty";
  parameter Real spool_lag(unit = "s", min = 0.002, max = 2) = 0.05 "Time constant of each spool";
  parameter Real pump_flow(unit = "l/min", min = 0.1, max = 600) = 12 "The most that both can get";

protected
  Real left(start = 0, fixed = true), right(start = 0, fixed = true) "Flow that each asks for";
  Real share "Of that, what it gets";

equation
  spool_lag * der(left) = left_rated_flow * left_actuatorInput - left;
  spool_lag * der(right) = right_rated_flow * right_actuatorInput - right;
  share = pump_flow / noEvent(max(abs(left) + abs(right), pump_flow));
  left_valveFlow = share * left;
  right_valveFlow = share * right;
end TwoValves;
