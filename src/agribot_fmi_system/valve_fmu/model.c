/* The valve and cylinder of SteeringActuator.mo, solved by hand. fmi2.c includes this file.
   Pressures are above the tank's. */

#include <math.h>
#include <stddef.h>

#include "cylinder.h"
#include "variables.h"

#define MAX_SOLVER_STEP 1e-3     /* s */
#define LAMINAR_PRESSURE 5e5     /* Pa; below this drop, flow is linear in it */
#define MAX_QUEUED_COMMANDS 4096 /* a power of two; the longest delay at 2 kHz */

typedef struct
{
  double due, duty;
} Command;

/* Plain data, so that a copy is a saved state. The queue is last, and a copy may leave out its
   unused part. */
typedef struct
{
  double value[VARIABLE_COUNT];
  Cylinder cylinder;
  double flow_gain, table_scale, flow_table[6], knot[6];
  double step, spool_gain;
  double newest_duty, delayed_duty;
  size_t first, queued;
  Command queue[MAX_QUEUED_COMMANDS];
} Model;

static Command * queued_command(Model * m, size_t index)
{
  return &m->queue[(m->first + index) % MAX_QUEUED_COMMANDS];
}

static void model_reset(Model * m)
{
  for (int i = 0; i < VARIABLE_COUNT; ++i)
  {
    m->value[i] = DECLARED[i].start;
  }
  m->step = m->newest_duty = m->delayed_duty = 0.0;
  m->first = m->queued = 0;
}

/* Why the parameters make no machine, or NULL. */
static const char * model_problem(const Model * m)
{
  const double * v = m->value;
  if (v[rod_diameter] >= v[bore_diameter])
  {
    return "rod_diameter must be less than bore_diameter";
  }
  if (v[dead_band] >= v[saturation])
  {
    return "dead_band must be less than saturation";
  }
  if (v[flow_25] > v[flow_50] || v[flow_50] > v[flow_75])
  {
    return "flow_25, flow_50 and flow_75 must not fall";
  }
  return NULL;
}

static void model_update_outputs(Model * m)
{
  double * v = m->value;
  v[pressureA] = m->cylinder.pressure_a;
  v[pressureB] = m->cylinder.pressure_b;
  v[jointTorque] = cylinder_torque(&m->cylinder, v[jointVelocity]);
}

static void model_initialise(Model * m)
{
  double * v = m->value;
#define COPY(name) m->cylinder.name = v[name];
  CYLINDER_PARAMETERS(COPY)
  cylinder_initialise(&m->cylinder);
  m->flow_gain = v[rated_flow] / sqrt(v[rated_pressure_drop]);
  m->table_scale = 4.0 / (v[saturation] - v[dead_band]);
  const double table[] = {0.0, v[flow_25], v[flow_50], v[flow_75], 1.0, 1.0};
  for (int i = 0; i < 6; ++i)
  {
    m->flow_table[i] = table[i];
    m->knot[i] = pow(i, v[flow_exponent]);
  }
  v[spoolPosition] = 0.0;
  model_update_outputs(m);
}

/* The mean of the delayed command over a step, so that the response is smooth in the delay. */
static double mean_delayed_duty(Model * m, double start, double step)
{
  double mean = m->delayed_duty;
  while (m->queued && m->queue[m->first].due < start + step)
  {
    const Command next = m->queue[m->first];
    mean += (next.duty - m->delayed_duty) * (1.0 - larger(next.due - start, 0.0) / step);
    m->delayed_duty = next.duty;
    m->first = (m->first + 1) % MAX_QUEUED_COMMANDS;
    --m->queued;
  }
  return mean;
}

static double valve_opening(const Model * m, double spool)
{
  const double place = limited((fabs(spool) - m->value[dead_band]) * m->table_scale, 0.0, 4.0);
  const int row = (int)place;
  const double power = m->value[flow_exponent];
  const double part = power == 1.0
                        ? place - row
                        : (pow(place, power) - m->knot[row]) / (m->knot[row + 1] - m->knot[row]);
  const double share = m->flow_table[row] + part * (m->flow_table[row + 1] - m->flow_table[row]);
  return spool < 0.0 ? share * m->value[retract_flow_ratio] : share;
}

/* A metering edge, linearised at the chamber's present pressure. */
static Port orifice(double gain, double source, double pressure)
{
  const double drop = larger(fabs(source - pressure), LAMINAR_PRESSURE);
  return (Port){0.0, gain > 0.0 ? gain / sqrt(drop) : 0.0, source};
}

static void solver_step(Model * m, double time, double angle)
{
  double * v = m->value;
  /* Friction holds the spool until the pull on it passes half the hysteresis. */
  const double pull = mean_delayed_duty(m, time, m->step) - v[spoolPosition];
  const double travel =
    m->spool_gain * (pull - limited(pull, -0.5 * v[hysteresis], 0.5 * v[hysteresis]));
  const double spool = v[spoolPosition] + 0.5 * travel;
  /* A spool that decays to zero would otherwise end in slow subnormal numbers. */
  v[spoolPosition] = fabs(spool) < 1e-30 ? 0.0 : v[spoolPosition] + travel;

  const double gain = m->flow_gain * valve_opening(m, spool);
  const double source_a = spool > 0.0 ? v[supply_pressure] : 0.0;
  Cylinder * c = &m->cylinder;
  cylinder_step(
    c, orifice(gain, source_a, c->pressure_a),
    orifice(gain, v[supply_pressure] - source_a, c->pressure_b), angle, v[jointVelocity], m->step);
}

/* Why the step failed, or NULL. */
static const char * model_step(Model * m, double time, double duration)
{
  double * v = m->value;
  if (!isfinite(v[actuatorInput] + v[jointPosition] + v[jointVelocity]))
  {
    return "an input is not finite";
  }
  const double duty = limited(v[actuatorInput], -1.0, 1.0);
  if (duty != m->newest_duty)
  {
    if (m->queued == MAX_QUEUED_COMMANDS)
    {
      return "the command changed more than 4096 times within the delay; use a longer step";
    }
    *queued_command(m, m->queued++) = (Command){time + v[delay], duty};
    m->newest_duty = duty;
  }
  const int steps = duration <= MAX_SOLVER_STEP ? 1 : (int)ceil(duration / MAX_SOLVER_STEP - 1e-6);
  const double step = steps == 1 ? duration : duration / steps;
  if (step != m->step)
  {
    m->step = step;
    m->spool_gain = 1.0 - exp(-step / v[spool_lag]);
  }
  for (int i = 0; i < steps; ++i)
  {
    solver_step(m, time + i * step, v[jointPosition] + i * step * v[jointVelocity]);
  }
  model_update_outputs(m);
  return NULL;
}
