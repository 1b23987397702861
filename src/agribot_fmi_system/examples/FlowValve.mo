model FlowValve "A pressure-compensated valve alone. Its flow drives Agribot's cylinder."
  //   agribot fmu build FlowValve.mo --out flow.fmu
  // The units are a data sheet's, and the host converts them. All values are assumed.

  input Real actuatorInput(unit = "%", start = 0) "Duty cycle, from -100 to 100";
  output Real valveFlow(unit = "l/min") "Into the piston side if positive, else into the rod side";

  parameter Real dead_band(unit = "%", min = 0, max = 90) = 30 "Duty at which flow starts";
  parameter Real rated_flow(unit = "l/min", min = 0.1, max = 600) = 10 "Flow at full duty";
  parameter Real spool_lag(unit = "s", min = 0.002, max = 2) = 0.05 "Time constant of the spool";

protected
  Real spool(start = 0, fixed = true) "Spool position, in percent of duty";

equation
  spool_lag * der(spool) = actuatorInput - spool;
  valveFlow = rated_flow * (spool - min(max(spool, -dead_band), dead_band)) / (100 - dead_band);
end FlowValve;
