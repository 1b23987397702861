# Units are SI and radians. Nothing here was measured on a real robot.
format: 1

# The machine, and the load that it puts on each steering joint.
robot:
  # Your own URDF or xacro, in place of the sizes and masses below.
  urdf: null
  # The folder of each ROS package that it names, where that is not found by itself.
  packages: {}
  # Values for its xacro arguments.
  xacro_args: {}
  # Whether its effort and velocity limits hold back a steering joint.
  urdf_limits: true
  # The joints that a valve steers.
  steering_joints: ["front_left_steering_joint", "front_right_steering_joint", "rear_left_steering_joint", "rear_right_steering_joint"]
  # Distance between left and right wheels [m, 2.25 to 2.4]. Source: Arias and Porto 2022.
  track: 2.4
  # Distance between the axles [m, 2 to 5]. Source: the simulation in gbrlb/robo-gym-robot-servers.
  wheelbase: 3.0
  # Height of the chassis over the ground [m, 1.7 to 3]. Source: Arias and Porto 2022.
  clearance: 1.8
  # End stops, either way [rad, 0.1 to 3.1]. Source: the simulation in gbrlb/robo-gym-robot-servers.
  steering_limit: 2.321288
  # The lower end stop; null is the URDF's [rad, -1000 to 1000].
  min_angle: null
  # The upper end stop; null is the URDF's [rad, -1000 to 1000].
  max_angle: null
  # Tyre radius [m, 0.2 to 0.6]. Source: assumed.
  wheel_radius: 0.5
  # Frame [kg, 100 to 10000]. Source: assumed.
  main_chassis_mass: 1100.0
  # Engine, pump and tank [kg, 10 to 10000]. Source: assumed.
  upper_chassis_mass: 900.0
  # Each corner's post and cylinder barrel [kg, 5 to 500]. Source: assumed.
  support_mass: 80.0
  # Each rod with its rack [kg, 0.5 to 100]. Source: assumed.
  cylinder_rod_mass: 6.0
  # Each pinion and turning head [kg, 5 to 500]. Source: assumed.
  steering_module_mass: 34.0
  # Each fork [kg, 5 to 500]. Source: assumed.
  suspension_mass: 40.0
  # Each tyre, rim and hub motor [kg, 20 to 500]. Source: assumed.
  wheel_mass: 90.0
  # Width of the tyre's print [m, 0.01 to 1]. Source: assumed.
  tyre_width: 0.3
  # Steering axis to the print's centre, for scrub torque [m, 0 to 1]. Source: assumed.
  kingpin_offset: 0.0
  # How far a tyre winds up before it slides [rad, 0.002 to 0.3]. Source: assumed.
  tyre_twist: 0.035
  # A wound-up tyre's damping over its stiffness [s, 0 to 0.2]. Source: assumed.
  tyre_relaxation: 0.02
  # Viscous friction of bearing and gear [N.m.s/rad, 0 to 10000]. Source: assumed.
  steering_damping: 50.0
  # Upward, with the soil under it [N/m, 20000 to 1e+07]. Source: assumed.
  tyre_stiffness: 400000.0
  # The same [N.s/m, 0 to 1e+06]. Source: assumed.
  tyre_damping: 8000.0
  # Slip, or slip angle, at which a tyre slides [0.01 to 1]. Source: assumed.
  tyre_peak_slip: 0.15
  # Rolling over which a tyre's stretch and twist fall to 1/e [m, 0.02 to 5]. Source: assumed.
  tyre_relaxation_length: 0.3
  # Rolling speed that halves scrub torque [m/s, 0.01 to 100]. Source: assumed.
  scrub_speed: 0.5
  # The most that a hub motor gives [N.m, 10 to 1e+06]. Source: assumed.
  wheel_torque: 3000.0
  # Either way from rest; 0 is fixed [m, 0 to 0.1]. Source: Arias and Porto 2022.
  suspension_travel: 0.0
  # Of each spring [N/m, 1000 to 1e+07]. Source: assumed.
  suspension_stiffness: 100000.0
  # Of each damper [N.s/m, 0 to 1e+06]. Source: assumed.
  suspension_damping: 8000.0
  # Load on a wheel; null shares the URDF's weight [N, 0 to 1e+06].
  wheel_load: null
  # The ground where it is not randomised [concrete | loose_dirt | gravel | wet_grass]. Source:
  # friction values from Noon 1994.
  terrain: "loose_dirt"
  # What sim.launch.py gives Gazebo [flat | field].
  world: "flat"
  # Gazebo's physics [dart | bullet-featherstone].
  engine: "dart"
  # How a velocity command becomes steering angles and wheel speeds.
  drive:
    # front keeps the rear wheels straight [four_wheel | front].
    mode: "four_wheel"
    # Of the fastest wheel [m/s, 0.01 to 20]. Source: assumed.
    max_speed: 2.0
    # A command that moves no wheel this fast does not steer [m/s, 0.001 to 1]. Source: assumed.
    min_speed: 0.02
    # Of any wheel [m/s2, 0.01 to 20]. Source: assumed.
    acceleration: 0.5
    # The same, when slowing [m/s2, 0.01 to 20]. Source: assumed.
    deceleration: 1.0
    # Largest steering error for setting off, and for full speed [rad, 0.001 to 1.5]. Source:
    # assumed.
    aligned_angle: 0.087
    # Steering error at which the speed has fallen to zero [rad, 0.002 to 1.57]. Source: assumed.
    stop_angle: 0.35
    # How far references stay from the end stops [rad, 0 to 0.5]. Source: assumed.
    stop_margin: 0.035
    # An older cmd_vel stops the wheels [s, 0.01 to 10]. Source: assumed.
    command_timeout: 0.5
    # cmd_vel is a TwistStamped; false for a plain Twist.
    stamped: true
    # The wheels that are driven; null is all.
    wheel_joints: null
    # Travel for each radian of a wheel; null is its radius in the URDF [m, 0.01 to 5].
    rolling_radius: null
    # Standard deviation of a tyre's velocity, for odometry's covariance [m/s, 0 to 10]. Source:
    # assumed.
    speed_noise: 0.02
    # Odometry also goes to /tf; turn it off for your own localisation.
    publish_tf: true
  # The path follower.
  follower:
    # In the rows, unless drive has --speed [m/s, 0.1 to 5]. Source: assumed.
    speed: 1.0
    # That turns are shaped for, at most [m/s, 0.1 to 5]. Source: assumed.
    turn_speed: 1.5
    # The most that a plan asks for [m/s2, 0.01 to 10]. Source: assumed.
    sideways_acceleration: 0.7
    # Commands a second [Hz, 5 to 100]. Source: assumed.
    rate: 20.0
    # From a new reference to the first motion; null is the actuator's [s, 0 to 3].
    steering_delay: null
    # Time constant of the steering loop [s, 0.02 to 3]. Source: assumed.
    steering_lag: 0.15
    # Of the slowest steering joint; null is the actuator's [rad/s, 0.001 to 20].
    steering_rate: null
    # More moves the steering less, and tracks worse [0.1 to 100]. Source: assumed.
    smoothness: 1.0
    # It stops after this long without a good fix [s, 0.1 to 60]. Source: assumed.
    gnss_timeout: 5.0
    # It stops once its position has this standard deviation; null is 0.1 m, or three times
    # sensor.gnss.noise if that is more [m, 0.001 to 100]. Source: assumed.
    max_uncertainty: null
    # It stops this far from the path [m, 0.02 to 10]. Source: assumed.
    max_offset: 1.0
  # The generated field. x is east and runs along the rows; y is north.
  field:
    # How many times the robot drives the length of the crop [1 to 40].
    passes: 4
    # Of the crop rows [m, 2 to 500]. Source: assumed.
    length: 20.0
    # Crop rows under the robot [1 to 12]. Source: assumed.
    rows_per_pass: 3
    # Between crop rows [m, 0.1 to 5]. Source: assumed.
    row_spacing: 0.8
    # Plants are seen but not felt; 0 is bare [m, 0 to 3]. Source: assumed.
    crop_height: 0.9
    # Bare ground at each end of the rows [m, 0 to 50]. Source: assumed.
    headland: 9.0
    # Tilt of the whole field [rad, 0 to 0.35]. Source: assumed.
    slope: 0.05
    # Uphill, from x toward y [rad, -6.3 to 6.3]. Source: assumed.
    slope_direction: 1.570796
    # RMS height of the bumps, 1 to 16 m long [m, 0 to 0.1]. Source: assumed.
    roughness: 0.02
    # Chooses the bumps and the plants [0 to 4.29497e+09].
    seed: 0

# The FMU that stands for a valve and its cylinder.
actuator:
  # Your own FMU; null is the built-in one.
  fmu: null
  # One instance of the FMU serves all joints; the built-in one then has one pump for them.
  shared: false
  # What this joint's variables start with in the FMU, such as left_.
  prefix: null
  # Step of the FMU and of the physics [s, 1e-05 to 0.01]. Source: assumed.
  step: 0.001
  # A shorter or longer step for the FMU alone; null is its fixed step, if it has one [s, 1e-07 to
  # 1].
  fmu_step: null
  # The FMU's names for its signals. It needs the duty, and one of the three outputs.
  variables:
    # Input: duty cycle.
    input: "actuatorInput"
    # Optional input: joint angle.
    position: "jointPosition"
    # Optional input: joint velocity.
    velocity: "jointVelocity"
    # Optional input: its rate.
    acceleration: "jointAcceleration"
    # Output: torque on the joint.
    torque: "jointTorque"
    # Output instead: flow into actuator.cylinder.
    flow: "valveFlow"
    # Output instead: angle of a load that the FMU holds.
    own_position: "jointPosition"
    # Optional input with flow: piston side.
    pressure_a: "pressureA"
    # Optional input with flow: rod side.
    pressure_b: "pressureB"
    # Optional parameter: the angle at which an episode starts.
    start_position: "startPosition"
  # Units, such as deg or bar, of FMU variables that declare none.
  units: {}
  # The FMU's output has the opposite sign.
  reverse_output: false
  # A new instance for each episode, if the FMU's reset is faulty.
  reinstantiate: false
  # A copy of the FMU's library for each instance, if they share state.
  isolate: false
  # The program ends if your FMU gives no answer for this long; 0 waits for ever [s, 0 to 1e+06].
  timeout: 60.0
  # What happens to the duty on its way to the FMU. The defaults leave it as it is.
  command:
    # Added first, for a valve off centre [-1 to 1].
    offset: 0.0
    # Added to the FMU's own [s, 0 to 2].
    delay: 0.0
    # Duty that does nothing; below 0 it narrows the FMU's own [-0.9 to 0.9].
    dead_band: 0.0
    # The FMU's input at full duty [-10000 to 10000].
    gain: 1.0
  # Levers and play between the cylinder and the joint.
  linkage:
    # Factors on the cylinder's travel for each of the joint's, from lower to upper [0.02 to 50].
    ratio: []
    # Where that list starts; null is the end stop [rad, -1000 to 1000].
    lower: null
    # Where it ends; null is the end stop [rad, -1000 to 1000].
    upper: null
    # The whole width of the play [rad, 0 to 1].
    backlash: 0.0
  # What the cylinder works against. A prismatic joint takes kg, N and m.
  load:
    # null is the URDF's [kg.m2, 1e-09 to 1e+09].
    inertia: null
    # null is robot.steering_damping [N.m.s/rad, 0 to 1e+09].
    damping: null
    # The same on every terrain; null follows tyre and terrain [N.m, 0 to 1e+09].
    scrub_torque: null
    # Constant, and positive with the joint [N.m, -1e+09 to 1e+09].
    torque: 0.0
    # Gives -gravity * cos(angle - gravity_angle); null is the URDF's [N.m, -1e+09 to 1e+09].
    gravity: null
    # Where its arm is level; null is the URDF's [rad, -1000 to 1000].
    gravity_angle: null
    # Gives -spring * (angle - spring_angle) [N.m/rad, -1e+09 to 1e+09].
    spring: 0.0
    # Where the spring is at rest [rad, -1000 to 1000].
    spring_angle: 0.0
    # Gives -aligning_torque * tanh(angle / aligning_angle) [N.m, -1e+09 to 1e+09].
    aligning_torque: 0.0
    # Over which that torque builds up [rad, 0.0001 to 100]. Source: assumed.
    aligning_angle: 0.1
  # By name: signals such as engine speed, or position, and their effects.
  inputs: {}
  # For an FMU that outputs flow: the built-in FMU's cylinder values, such as bore_diameter.
  cylinder: {}
  # FMU variables to record; null is pressureA, pressureB and spoolPosition, if there.
  record: null
  # Values for the FMU's parameters, in SI; the others keep the FMU's own.
  parameters:
    # Time from a command to the first force on the spool [s, 0 to 2]. Source: assumed.
    delay: 0.1
    # Time constant of the spool [s, 0.002 to 2]. Source: assumed.
    spool_lag: 0.06
    # Width of the hysteresis loop, in duty [0 to 0.4]. Source: under 7 % in the HydraForce SP08-47D
    # data sheet; Agribot's own valve model is unknown.
    hysteresis: 0.05
    # Spool position at which flow starts [0 to 0.9]. Source: 0.4 A of 1.05 A, HydraForce SP08-47D
    # data sheet; Agribot's own valve model is unknown.
    dead_band: 0.38
    # Spool position at which flow is full [0.05 to 1]. Source: 1.0 A of 1.05 A, HydraForce SP08-47D
    # data sheet; Agribot's own valve model is unknown.
    saturation: 0.95
    # Flow table: the power law between its points [0.3 to 4]. Source: assumed.
    flow_exponent: 1.0
    # Flow table: flow at 25 % of the metering range [0 to 1]. Source: assumed.
    flow_25: 0.18
    # Flow table: flow at 50 % of the metering range [0 to 1]. Source: assumed.
    flow_50: 0.48
    # Flow table: flow at 75 % of the metering range [0 to 1]. Source: assumed.
    flow_75: 0.79
    # Flow of the open valve at the rated pressure drop [m3/s, 1e-09 to 0.1]. Source: 11.4 L/min,
    # HydraForce SP08-47D data sheet; Agribot's own valve model is unknown.
    rated_flow: 0.00019
    # Drop over one metering edge at rated flow [Pa, 100000 to 5e+07]. Source: assumed, for a full
    # speed near 50 deg/s.
    rated_pressure_drop: 5000000.0
    # Opening at negative over positive duty [0.01 to 100]. Source: assumed.
    retract_flow_ratio: 1.0
    # Added to delay at negative duty [s, -2 to 2]. Source: assumed.
    retract_delay_shift: 0.0
    # Added to dead_band at negative duty [-0.9 to 0.9]. Source: assumed.
    retract_dead_band_shift: 0.0
    # Added to saturation at negative duty [-1 to 1]. Source: assumed.
    retract_saturation_shift: 0.0
    # Factor on flow_exponent at negative duty [0.1 to 10]. Source: assumed.
    retract_exponent_ratio: 1.0
    # Added to flow_25 at negative duty [-1 to 1]. Source: assumed.
    retract_flow_25_shift: 0.0
    # Added to flow_50 at negative duty [-1 to 1]. Source: assumed.
    retract_flow_50_shift: 0.0
    # Added to flow_75 at negative duty [-1 to 1]. Source: assumed.
    retract_flow_75_shift: 0.0
    # Factor on spool_lag while the spool opens [0.05 to 20]. Source: assumed.
    opening_lag_ratio: 1.0
    # Time from leaving the dead band to the first flow [s, 0 to 2]. Source: assumed.
    start_delay: 0.0
    # Pump pressure above the tank's [Pa, 1e+06 to 5e+07]. Source: assumed.
    supply_pressure: 10000000.0
    # Where a work port's relief valve opens [Pa, 1e+06 to 6e+07]. Source: assumed.
    relief_pressure: 14000000.0
    # Flow of an open relief or anti-cavitation valve for each pascal over its setting [m3/(s.Pa),
    # 1e-14 to 1e-06]. Source: assumed.
    relief_conductance: 2.0e-10
    # Piston diameter [m, 0.002 to 1]. Source: assumed.
    bore_diameter: 0.063
    # Rod diameter [m, 0 to 0.9]. Source: assumed.
    rod_diameter: 0.036
    # Piston travel; a zero angle is mid-stroke [m, 0.001 to 30]. Source: assumed; 266 deg of
    # steering needs 4.64 pinion radii.
    stroke: 0.33
    # Oil in the hose and port of each chamber [m3, 1e-08 to 1]. Source: assumed.
    dead_volume: 0.00025
    # Stiffness of the oil [Pa, 5e+07 to 2e+10]. Source: Hopsan's library default.
    bulk_modulus: 1000000000.0
    # Flow past the piston for each pascal across it [m3/(s.Pa), 0 to 1e-10]. Source: assumed.
    leakage: 2.0e-14
    # Coulomb friction of the seals [N, 0 to 1e+06]. Source: assumed.
    seal_friction: 400.0
    # Viscous friction of the piston [N.s/m, 0 to 1e+08]. Source: Hopsan's library default.
    viscous_friction: 1000.0
    # Pitch radius of the pinion that the rack turns [m, 0.001 to 10]. Source: assumed.
    pinion_radius: 0.07

# The angle sensor, the velocity that is estimated from it, and the robot's other sensors.
sensor:
  # Standard deviation of a reading [rad, 0 to 0.1]. Source: assumed; 0.05 deg in the standard
  # comparison.
  noise: 0.000872665
  # Resolution over the joint's range; 0 is exact [bit, 0 to 32]. Source: assumed.
  bits: 12
  # Low-pass filter of the velocity estimate [s, 0 to 1]. Source: assumed.
  velocity_time_constant: 0.03
  # An RTK receiver, in Gazebo.
  gnss:
    # Whether the robot has one.
    enabled: true
    # Readings a second [Hz, 0.1 to 100]. Source: assumed.
    rate: 10.0
    # Standard deviation, east and north [m, 0 to 10]. Source: assumed.
    noise: 0.01
    # The same, upward [m, 0 to 20]. Source: assumed.
    vertical_noise: 0.02
    # How slowly the error wanders [s, 0 to 10000]. Source: assumed.
    correlation_time: 5.0
    # Of the world's origin [rad, -1.48 to 1.48]. Source: assumed.
    latitude: -0.384
    # The same [rad, -3.1416 to 3.1416]. Source: assumed.
    longitude: -0.836
    # The same [m, -500 to 9000]. Source: assumed.
    altitude: 850.0
    # Ahead of the URDF's root link [m, -20 to 20]. Source: assumed.
    x: 0.7
    # Left of the URDF's root link [m, -20 to 20]. Source: assumed.
    y: 0.0
    # Above the URDF's root link [m, -20 to 20]. Source: assumed.
    z: 3.08
    # A fault: the fixes cease, by the world's clock [s, 0 to 1e+06].
    dropout_start: 10.0
    # For this long [s, 0 to 1e+06].
    dropout_duration: 0.0
    # A fault: the fixes jump [s, 0 to 1e+06].
    jump_start: 10.0
    # For this long [s, 0 to 1e+06].
    jump_duration: 0.0
    # By this much [m, -1000 to 1000].
    jump_east: 0.0
    # The same [m, -1000 to 1000].
    jump_north: 0.5
    # Both faults come back after this; 0 is never [s, 0 to 1e+06].
    fault_period: 0.0
  # An IMU that also gives its orientation, in Gazebo.
  imu:
    # Whether the robot has one.
    enabled: true
    # Readings a second [Hz, 0.1 to 200]. Source: assumed.
    rate: 100.0
    # Standard deviation, each axis [rad, 0 to 0.2]. Source: assumed.
    orientation_noise: 0.002
    # The same [rad/s, 0 to 1]. Source: assumed.
    gyro_noise: 0.002
    # The same, of a bias drawn at the start [rad/s, 0 to 1]. Source: assumed.
    gyro_bias: 0.0005
    # Standard deviation, each axis [m/s2, 0 to 10]. Source: assumed.
    accelerometer_noise: 0.02
    # The same, of its bias [m/s2, 0 to 10]. Source: assumed.
    accelerometer_bias: 0.02
    # Ahead of the URDF's root link [m, -20 to 20]. Source: assumed.
    x: 0.0
    # Left of the URDF's root link [m, -20 to 20]. Source: assumed.
    y: 0.0
    # Above the URDF's root link [m, -20 to 20]. Source: assumed.
    z: 2.05
  # The torque that each actuator puts on its steering joint, in Gazebo.
  torque:
    # Whether the robot measures it.
    enabled: true
    # Readings a second [Hz, 0.1 to 1000]. Source: assumed.
    rate: 100.0
    # Standard deviation [N.m, 0 to 10000]. Source: assumed.
    noise: 5.0
  # A scanning lidar, which Gazebo renders.
  lidar:
    # Whether the robot has one.
    enabled: false
    # Readings a second [Hz, 0.1 to 100]. Source: assumed.
    rate: 10.0
    # Standard deviation of a range [m, 0 to 1]. Source: assumed.
    noise: 0.02
    # The farthest return [m, 1 to 300]. Source: assumed.
    range: 40.0
    # Rays across [2 to 4096]. Source: assumed.
    columns: 360
    # Rays upward [1 to 128]. Source: assumed.
    lines: 16
    # Across [rad, 0.1 to 6.2832]. Source: assumed.
    field_of_view: 3.14
    # Upward [rad, 0.01 to 1.57]. Source: assumed.
    vertical_field_of_view: 0.52
    # Ahead of the URDF's root link [m, -20 to 20]. Source: assumed.
    x: 1.7
    # Left of the URDF's root link [m, -20 to 20]. Source: assumed.
    y: 0.0
    # Above the URDF's root link [m, -20 to 20]. Source: assumed.
    z: 2.1
    # Downward [rad, -1.58 to 1.58]. Source: assumed.
    pitch: 0.35
  # Two parallel colour cameras, which Gazebo renders.
  stereo:
    # Whether the robot has them.
    enabled: false
    # Readings a second [Hz, 0.1 to 100]. Source: assumed.
    rate: 10.0
    # Standard deviation, as a share of full scale [0 to 1]. Source: assumed.
    noise: 0.007
    # Of an image [px, 16 to 4096]. Source: assumed.
    width: 640
    # The same [px, 16 to 4096]. Source: assumed.
    height: 480
    # Across [rad, 0.1 to 2.8]. Source: assumed.
    field_of_view: 1.4
    # Between the cameras [m, 0.01 to 3]. Source: assumed.
    baseline: 0.12
    # Their middle, ahead of the URDF's root link [m, -20 to 20]. Source: assumed.
    x: 1.7
    # Left of the URDF's root link [m, -20 to 20]. Source: assumed.
    y: 0.0
    # Above the URDF's root link [m, -20 to 20]. Source: assumed.
    z: 1.9
    # Downward [rad, -1.58 to 1.58]. Source: assumed.
    pitch: 0.35

# The driver. Speeds and times that are left at their defaults follow the actuator's model.
hardware:
  # Rate of the controller manager and the sensor [Hz, 1 to 2000]. Source: assumed.
  update_rate: 100
  # Lock the controller manager's memory, with mlockall.
  lock_memory: false
  # Largest duty that reaches the valve [0.01 to 1]. Source: assumed.
  max_duty: 1.0
  # Soft end stop; null is none [rad, -7 to 7].
  min_angle: null
  # The other one [rad, -7 to 7].
  max_angle: null
  # Duty at which flow starts, for the soft stops and a CAN valve's flow [0 to 0.9]. Source:
  # assumed.
  dead_band: 0.38
  # Duty at which flow is full, for the same [0.05 to 1]. Source: assumed.
  saturation: 0.95
  # The wheel's highest speed [rad/s, 0.001 to 20]. Source: assumed.
  full_speed: 1.05
  # How long a wheel runs on after its valve is told to close [s, 0.001 to 5]. Source: assumed.
  coast_time: 0.25
  # pwm, isobus, or your own plugin as package/Class.
  transport: null
  # -1 if the valve turns the wheel the wrong way, else 1 [-1 to 1].
  valve_sign: 1
  # The sensor's reading, in mV or counts: angle = sign * (reading - zero) / span.
  reading:
    # The reading at an angle of zero [-1e+10 to 1e+10].
    zero: null
    # Change of the reading over one radian [1e-06 to 1e+10].
    span: null
    # 1 if the reading grows with the angle, else -1 [-1 to 1].
    sign: 1
    # A lower reading is a broken or shorted wire [-1e+10 to 1e+10].
    min: null
    # So is a higher one [-1e+10 to 1e+10].
    max: null
    # The count at which an encoder starts again [2 to 4.29497e+09].
    wrap: null
  # The pwm transport's two coils.
  pwm:
    # The folder that holds pwmchipN.
    root: "/sys/class/pwm"
    # N of pwmchipN [0 to 9999].
    chip: 0
    # The coil for positive duty [0 to 9999].
    positive_channel: null
    # The coil for negative duty [0 to 9999].
    negative_channel: null
    # Carrier frequency [Hz, 10 to 100000]. Source: assumed.
    frequency: 200.0
    # Square wave added to an open valve's duty [0 to 0.2]. Source: assumed.
    dither_amplitude: 0.0
    # At most half of update_rate [Hz, 1 to 1000]. Source: assumed.
    dither_frequency: 50.0
    # Toggled in each cycle for an external watchdog: /dev/gpiochipN, or a file for a level.
    enable_line: null
    # The line's number on that chip [0 to 65535].
    enable_offset: null
  # The pwm transport's potentiometer.
  adc:
    # The folder that holds iio:deviceX.
    root: "/sys/bus/iio/devices"
    # X of iio:deviceX [0 to 9999].
    device: 0
    # Y of in_voltageY_raw [0 to 9999].
    channel: null
  # The isobus transport: an ISO 11783-7 auxiliary valve and a CiA 406 encoder on one bus.
  can:
    # A SocketCAN interface, such as can0.
    interface: null
    # Or the serial device of an SLCAN adapter.
    serial: null
    # Speed of that serial line [bit/s, 9600 to 3e+06]. Source: assumed.
    baud: 115200
    # The source address that the driver claims [0 to 253]. Source: assumed.
    address: 34
    # Identity number in the driver's NAME [0 to 2.09715e+06]. Source: assumed.
    identity: 1
    # The auxiliary valve's number [0 to 15].
    valve_number: null
    # The valve's source address; null is 128 + valve_number [0 to 253].
    valve_address: null
    # The encoder's CANopen node ID [1 to 127].
    encoder_node: null
  # When the real driver closes the valves.
  faults:
    # Longest stall of the control loop [s, 0.005 to 1]. Source: assumed.
    command_timeout: 0.1
    # Longest time without a reading [s, 0.005 to 2]. Source: assumed.
    sensor_timeout: 0.2
    # Longest time without a CAN valve's status [s, 0.02 to 5]. Source: assumed.
    valve_timeout: 0.5
    # Largest step between readings, beyond twice full_speed [rad, 0.001 to 7]. Source: assumed.
    max_jump: 0.1
    # A duty that surely moves the wheel [0.01 to 1]. Source: assumed.
    clear_duty: 0.6
    # Time from such a duty until the wheel surely follows [s, 0 to 10]. Source: assumed.
    motion_delay: 0.5
    # Least travel in each 0.4 s from then on; well above the noise [rad, 0.0001 to 1]. Source:
    # assumed.
    min_motion: 0.01
    # How far the quickest actuator may turn without an answer from its sensor [rad, 0.005 to 7].
    # Source: assumed.
    blind_travel: 0.12
  # The bounds of your own FMU's motion. calibrate measures them; the built-in FMU needs none.
  response:
    # No lower duty moves the wheel [0 to 0.9].
    opens_at: null
    # No lower duty gives full speed [0.01 to 1].
    full_at: null
    # The shortest time constant [s, 0 to 2].
    spool_lag: null
    # The widest, in duty [0 to 0.4].
    hysteresis: null
    # The highest speed [rad/s, 0.001 to 20].
    full_speed: null
    # The longest run-on [s, 0.001 to 5].
    coast_time: null
    # A duty that surely moves the wheel [0.01 to 1].
    clear_duty: null
    # The lowest speed at that duty [rad/s, 0 to 20].
    clear_speed: null
    # The longest time until it does [s, 0 to 10].
    motion_delay: null
  # Settings for your own transport.
  parameters: {}
  # Your own ros2_control plugin for the wheel motors.
  wheel_drive:
    # As package/Class; null if your URDF has a block for them.
    plugin: null
    # Its settings. Those under a steering joint go to that wheel's joint.
    parameters: {}

# How the plant differs from one scenario to the next. Every draw is uniform.
randomisation:
  # false gives the nominal plant on robot.terrain.
  enabled: true
  # Grounds to draw from [concrete | loose_dirt | gravel | wet_grass].
  terrains: ["concrete", "loose_dirt", "gravel", "wet_grass"]
  # For each parameter of the FMU, or such as command.delay and load.inertia: a share of its value
  # either way (0 holds it) or [low, high]. Source: the standard comparison.
  parameters:
    dead_band: 0.15
    delay: 0.4
    spool_lag: 0.3
    hysteresis: 0.5
    rated_flow: 0.2
  # Whole plants to draw from: for each parameter, its value in the first, second and so on.
  plants: {}

# The task, for tuning, training and evaluation alike, and the learner.
training:
  # Rate of a new controller [Hz, 1 to 2000]. Source: the standard comparison.
  control_rate: 20.0
  # Length of a scenario [s, 0.5 to 120]. Source: the standard comparison.
  episode_duration: 4.0
  # Smallest change of reference [rad, 0.0001 to 3]. Source: the standard comparison.
  min_step: 0.017453293
  # Largest change of reference; less on a joint with a narrow range [rad, 0.0001 to 6]. Source: the
  # standard comparison.
  max_step: 1.570796327
  # Cost of valve travel beside iae [rad.s, 0 to 1]. Source: the standard comparison.
  travel_weight: 0.00025
  # How far back a policy sees; keep it over the delay, as fdpg does by itself [s, 0 to 3]. Source:
  # assumed.
  history: 0.4
  # null is fdpg on the rig, sac on other plants, and ddpg for the paper [fdpg | ppo | sac | td3 |
  # ddpg].
  algorithm: null
  # Control steps to train for; null is the learner's own [1 to 1e+10].
  steps: null
  # PIDs that the tuner tries [1 to 1e+06].
  tuning_trials: 960

# How well the model explained the machine's logs. agribot calibrate writes it.
calibration:
  # null where no log was fitted [good | poor].
  quality: null
  # Free-running error on held-out data [rad, 0 to 1e+06].
  rmse: null
  # What a reader of any report must know about the fit.
  remarks: null
  # What the fit added to a plain valve.
  effects: null
  # What the logs read where the joint is at 0 [rad, -1e+09 to 1e+09].
  sensor_zero: 0.0

# What a controller must meet to pass. A prismatic joint takes m in place of rad.
verdict:
  # Error that counts as settled; null is 1 deg, or 1 % of a prismatic joint's travel [rad, 1e-06 to
  # 10]. Source: assumed.
  tolerance: null
  # Largest lasting swing, from peak to peak; null is the tolerance [rad, 1e-06 to 10]. Source:
  # assumed.
  oscillation: null
  # Largest overshoot; null is five tolerances [rad, 0 to 10]. Source: assumed.
  overshoot: null
  # Share of steps that may pass each of these [0 to 1]. Source: assumed.
  allowed_share: 0.05
  # No step may reach this many times a limit [1 to 1000]. Source: assumed.
  worst_factor: 3.0
  # Further delay that the loop must bear [s, 0 to 1]. Source: assumed.
  delay_margin: 0.04
  # Factor on the speed that the loop must bear [1 to 8]. Source: assumed.
  gain_margin: 1.25
  # A poor calibration is remarked on, but does not fail.
  accept_poor_fit: false
  # drive: 95 % of the cross-track error in the rows is within this [m, 0 to 10]. Source: assumed.
  cross_track: 0.05
  # drive: and all of it within this [m, 0 to 10]. Source: assumed.
  largest_cross_track: 0.15
  # drive: least gap between a tyre and a crop row [m, -10 to 10]. Source: assumed.
  crop_clearance: 0.0
