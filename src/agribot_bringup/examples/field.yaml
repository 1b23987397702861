# A steeper, rougher and larger field, for agribot drive --config or sim.launch.py config:=
robot:
  world: field
  terrain: gravel
  engine: bullet-featherstone
  suspension_travel: 0.08
  field: {passes: 6, length: 40, slope: 0.08, roughness: 0.03}
sensor:
  gnss: {noise: 0.02}
