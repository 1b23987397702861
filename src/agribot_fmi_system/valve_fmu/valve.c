/* The valve and cylinder of SteeringActuator.mo, solved by hand. model.c includes this file.
   Pressures are above the tank's. */

#include <math.h>
#include <stddef.h>

#include "cylinder.h"
#include "variables.h"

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
  double spool, gain; /* during the present step; the gain is flow over the root of the drop */
  double newest_duty, delayed_duty;
  size_t first, queued;
  Command queue[MAX_QUEUED_COMMANDS];
} Valve;

static Command * queued_command(Valve * m, size_t index)
{
  return &m->queue[(m->first + index) % MAX_QUEUED_COMMANDS];
}

static void valve_reset(Valve * m)
{
  for (int i = 0; i < VARIABLE_COUNT; ++i)
  {
    m->value[i] = DECLARED[i].start;
  }
  m->spool = m->gain = m->step = m->newest_duty = m->delayed_duty = 0.0;
  m->first = m->queued = 0;
}

/* Why the parameters make no machine, or NULL. */
static const char * valve_problem(const Valve * m)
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

static void valve_update_outputs(Valve * m)
{
  double * v = m->value;
  v[pressureA] = m->cylinder.pressure_a;
  v[pressureB] = m->cylinder.pressure_b;
  v[jointTorque] = cylinder_torque(&m->cylinder, v[jointVelocity]);
}

static void valve_initialise(Valve * m)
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
  valve_update_outputs(m);
}

/* The mean of the delayed command over a step, so that the response is smooth in the delay. */
static double mean_delayed_duty(Valve * m, double start, double step)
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

static double valve_opening(const Valve * m, double spool)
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

static void valve_move_spool(Valve * m, double time)
{
  double * v = m->value;
  /* Friction holds the spool until the pull on it passes half the hysteresis. */
  const double pull = mean_delayed_duty(m, time, m->step) - v[spoolPosition];
  const double travel =
    m->spool_gain * (pull - limited(pull, -0.5 * v[hysteresis], 0.5 * v[hysteresis]));
  const double spool = v[spoolPosition] + 0.5 * travel;
  /* A spool that decays to zero would otherwise end in slow subnormal numbers. */
  v[spoolPosition] = fabs(spool) < 1e-30 ? 0.0 : v[spoolPosition] + travel;
  m->spool = spool;
  m->gain = m->flow_gain * valve_opening(m, spool);
}

/* In the chamber that the spool connects to the supply. */
static double valve_fed_pressure(const Valve * m)
{
  return m->spool > 0.0 ? m->cylinder.pressure_a : m->cylinder.pressure_b;
}

/* `elapsed` is the time since the inputs were taken. */
static void valve_move_oil(Valve * m, double supply, double elapsed)
{
  const double * v = m->value;
  const double source_a = m->spool > 0.0 ? supply : 0.0;
  Cylinder * c = &m->cylinder;
  cylinder_step(
    c, orifice(m->gain, source_a, c->pressure_a),
    orifice(m->gain, supply - source_a, c->pressure_b),
    v[jointPosition] + elapsed * v[jointVelocity], v[jointVelocity], m->step);
}

/* Begin some solver steps of one length. Gives why that failed, or NULL. */
static const char * valve_take_inputs(Valve * m, double time, double step)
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
  if (step != m->step)
  {
    m->step = step;
    m->spool_gain = 1.0 - exp(-step / v[spool_lag]);
  }
  return NULL;
}
