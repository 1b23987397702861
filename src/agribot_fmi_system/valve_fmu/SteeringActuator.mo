model SteeringActuator "Proportional valve, cylinder, and rack and pinion"
  // The reference for the built-in FMU, and a template for your own. It needs no library:
  //   agribot fmu build SteeringActuator.mo --out valve.fmu
  // Pressures are above the tank's. `agribot config` gives the source of each value.

  input Real actuatorInput(unit = "1", start = 0) "Duty cycle, from -1 to 1";
  input Real jointPosition(unit = "rad", start = 0) "Steering angle";
  input Real jointVelocity(unit = "rad/s", start = 0) "Steering speed";
  output Real jointTorque(unit = "N.m") "Torque of the pinion";
  output Real pressureA(unit = "Pa", nominal = 1e6) "Pressure on the piston side";
  output Real pressureB(unit = "Pa", nominal = 1e6) "Pressure on the rod side";
  output Real spoolPosition(unit = "1") "Spool position, in units of duty";

  parameter Real delay(unit = "s", min = 0, max = 2) = 0.1
    "Time from a command to the first force on the spool";
  parameter Real spool_lag(unit = "s", min = 0.002, max = 2) = 0.06
    "Time constant of the spool";
  parameter Real hysteresis(unit = "1", min = 0, max = 0.4) = 0.05
    "Width of the hysteresis loop, in duty";
  parameter Real dead_band(unit = "1", min = 0, max = 0.9) = 0.38
    "Spool position at which flow starts";
  parameter Real saturation(unit = "1", min = 0.05, max = 1) = 0.95
    "Spool position at which flow is full";
  parameter Real flow_exponent(unit = "1", min = 0.3, max = 4) = 1
    "Flow table: the power law between its points";
  parameter Real flow_25(unit = "1", min = 0, max = 1) = 0.18
    "Flow table: flow at 25 % of the metering range";
  parameter Real flow_50(unit = "1", min = 0, max = 1) = 0.48
    "Flow table: flow at 50 % of the metering range";
  parameter Real flow_75(unit = "1", min = 0, max = 1) = 0.79
    "Flow table: flow at 75 % of the metering range";
  parameter Real rated_flow(unit = "m3/s", min = 1e-06, max = 0.01) = 0.00019
    "Flow of the open valve at the rated pressure drop";
  parameter Real rated_pressure_drop(unit = "Pa", min = 100000, max = 5e+07) = 5e+06
    "Pressure drop over one metering edge at rated flow";
  parameter Real retract_flow_ratio(unit = "1", min = 0.1, max = 10) = 1
    "Valve opening at negative duty over that at positive";
  parameter Real supply_pressure(unit = "Pa", min = 1e+06, max = 5e+07) = 1e+07
    "Pump pressure above the tank's";
  parameter Real relief_pressure(unit = "Pa", min = 1e+06, max = 6e+07) = 1.4e+07
    "Pressure at which a work port's relief valve opens";
  parameter Real relief_conductance(unit = "m3/(s.Pa)", min = 1e-12, max = 1e-07) = 2e-10
    "Flow of an open relief or anti-cavitation valve for each pascal over its setting";
  parameter Real bore_diameter(unit = "m", min = 0.01, max = 0.3) = 0.063
    "Piston diameter";
  parameter Real rod_diameter(unit = "m", min = 0, max = 0.25) = 0.036
    "Rod diameter";
  parameter Real stroke(unit = "m", min = 0.01, max = 3) = 0.33
    "Piston travel; a zero angle is mid-stroke";
  parameter Real dead_volume(unit = "m3", min = 1e-06, max = 0.01) = 0.00025
    "Oil in the hose and port of each chamber";
  parameter Real bulk_modulus(unit = "Pa", min = 5e+07, max = 2.5e+09) = 1e+09
    "Stiffness of the oil";
  parameter Real leakage(unit = "m3/(s.Pa)", min = 0, max = 1e-10) = 2e-14
    "Flow past the piston for each pascal across it";
  parameter Real seal_friction(unit = "N", min = 0, max = 10000) = 400
    "Coulomb friction of the seals";
  parameter Real viscous_friction(unit = "N.s/m", min = 0, max = 1e+06) = 1000
    "Viscous friction of the piston";
  parameter Real pinion_radius(unit = "m", min = 0.005, max = 1) = 0.07
    "Pitch radius of the pinion that the rack turns";

protected
  constant Real pi = 3.141592653589793;
  constant Real laminarPressure = 5e5 "Below this drop, flow is linear in it";
  constant Real sealSlipSpeed = 2e-3 "Speed over which seal friction changes its sign";
  parameter Real areaA = pi / 4 * bore_diameter ^ 2;
  parameter Real areaB = areaA - pi / 4 * rod_diameter ^ 2;
  parameter Real knot2 = 2 ^ flow_exponent, knot3 = 3 ^ flow_exponent, knot4 = 4 ^ flow_exponent;

  Real pull "Delayed command less the spool's position";
  Real row "Place in the flow table, from 0 to 4";
  Real bent "That place, raised to flow_exponent";
  Real gain "Flow for each root of a pascal";
  Real sourceA "What the valve connects port A to; port B gets the other";
  Real extension, speed, leak;

  function limited
    input Real x, low, high;
    output Real y;
  algorithm
    y := min(max(x, low), high);
    annotation(Inline = true);
  end limited;

  function orifice "The square-root law, with a finite slope at zero"
    input Real drop;
    output Real root;
  algorithm
    root := drop / sqrt(max(abs(drop), laminarPressure));
  end orifice;

initial equation
  // Trapped oil, with no net force.
  spoolPosition = 0;
  pressureB = supply_pressure / 2;
  pressureA * areaA = pressureB * areaB;

equation
  // Spool: delay, lag, and friction that holds it until the pull passes half the hysteresis.
  // Before time 0 the valve was closed, while delay() would repeat the first command.
  pull = noEvent(if time < delay then 0 else .delay(limited(actuatorInput, -1, 1), delay, 2))
    - spoolPosition;
  spool_lag * der(spoolPosition) = pull - limited(pull, -hysteresis / 2, hysteresis / 2);

  // Flow table, with dead band and saturation.
  row = 4 * (noEvent(abs(spoolPosition)) - dead_band) / (saturation - dead_band);
  bent = noEvent(if row > 0 then row ^ flow_exponent else 0);
  gain = rated_flow / sqrt(rated_pressure_drop)
    * noEvent(if spoolPosition < 0 then retract_flow_ratio else 1)
    * (flow_25 * limited(bent, 0, 1)
      + (flow_50 - flow_25) * limited((bent - 1) / (knot2 - 1), 0, 1)
      + (flow_75 - flow_50) * limited((bent - knot2) / (knot3 - knot2), 0, 1)
      + (1 - flow_75) * limited((bent - knot3) / (knot4 - knot3), 0, 1));
  sourceA = noEvent(if spoolPosition > 0 then supply_pressure else 0);

  // Rack and pinion.
  extension = limited(stroke / 2 + pinion_radius * jointPosition, 0, stroke);
  speed = pinion_radius * jointVelocity;

  // Chambers: valve flow, swept volume, leakage, and the relief and anti-cavitation valves.
  leak = leakage * (pressureA - pressureB);
  der(pressureA) = bulk_modulus / (dead_volume + areaA * extension)
    * (gain * orifice(sourceA - pressureA) - areaA * speed - leak
      - relief_conductance * (pressureA - limited(pressureA, 0, relief_pressure)));
  der(pressureB) = bulk_modulus / (dead_volume + areaB * (stroke - extension))
    * (gain * orifice(supply_pressure - sourceA - pressureB) + areaB * speed + leak
      - relief_conductance * (pressureB - limited(pressureB, 0, relief_pressure)));

  jointTorque = pinion_radius * (pressureA * areaA - pressureB * areaB
    - seal_friction * speed / sqrt(speed ^ 2 + sealSlipSpeed ^ 2) - viscous_friction * speed);
end SteeringActuator;
