/* A small FMU for tests, as FMI 2 or 3. conftest.py defines VERSION, the variables' names, and the
   hooks GLOBALS, ON_INSTANTIATE, ON_RESET, ON_STEP and OUTPUT, through which a test adds a fault.
 */

#include <math.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "hooks.h"

typedef struct
{
  double v[COUNT], spool;
  void * environment;
  void (*logger)();
  bool verbose, configuring;
} Motor;

GLOBALS

#if VERSION == 2
#define FMI(name) PREFIXED(fmi2##name)
#define LOG(text) m->logger(m->environment, "motor", 3, "error", "%s", text)
#else
#define FMI(name) PREFIXED(fmi3##name)
#define LOG(text) m->logger(m->environment, 3, "error", text)
#endif

static Motor * instantiate(void * environment, void (*logger)(), bool verbose)
{
  Motor * m = calloc(1, sizeof(Motor));
  *m = (Motor){STARTS, 0.0, environment, logger, verbose};
  ON_INSTANTIATE;
  return m;
}

static int do_step(Motor * m, double time, double step)
{
  double * v = m->v;
  ON_STEP;
  m->spool += (v[duty] - m->spool) * (1.0 - exp(-step / 0.05));
  v[out] = OUTPUT;
  return 0;
}

int FMI(Reset)(Motor * m)
{
  ON_RESET;
  *m = (Motor){STARTS, 0.0, m->environment, m->logger, m->verbose};
  return 0;
}

void FMI(FreeInstance)(Motor * m) { free(m); }
int FMI(EnterInitializationMode)() { return 0; }
int FMI(ExitInitializationMode)() { return 0; }
int FMI(Terminate)() { return 0; }

/* Every value is kept as a double; of a text, its length. */
#define ACCESS(name, type)                                                          \
  int FMI(Set##name)(Motor * m, const unsigned * at, size_t count, const type * in) \
  {                                                                                 \
    for (size_t i = 0; i < count; ++i) m->v[at[i]] = in[i];                         \
    return 0;                                                                       \
  }                                                                                 \
  int FMI(Get##name)(Motor * m, const unsigned * at, size_t count, type * values)   \
  {                                                                                 \
    for (size_t i = 0; i < count; ++i) values[i] = m->v[at[i]];                     \
    return 0;                                                                       \
  }

int FMI(SetString)(Motor * m, const unsigned * at, size_t count, const char ** in)
{
  m->v[*at] = strlen(*in);
  return 0;
}

#if VERSION == 2
ACCESS(Real, double)
ACCESS(Integer, int)
ACCESS(Boolean, int)

int FMI(SetupExperiment)() { return 0; }
int FMI(DoStep)(Motor * m, double time, double step) { return do_step(m, time, step); }

Motor * FMI(Instantiate)(
  char * name, int type, char * guid, char * resources, void ** callbacks, int visible, int verbose)
{
  return instantiate(callbacks[4], callbacks[0], verbose);
}
#else
ACCESS(Float64, double)
ACCESS(Float32, float)
ACCESS(Int8, int8_t)
ACCESS(UInt8, uint8_t)
ACCESS(Int16, int16_t)
ACCESS(UInt16, uint16_t)
ACCESS(Int32, int32_t)
ACCESS(UInt32, uint32_t)
ACCESS(Int64, int64_t)
ACCESS(UInt64, uint64_t)
ACCESS(Boolean, bool)

int FMI(SetBinary)(Motor * m, const unsigned * at, size_t count, size_t * sizes, uint8_t ** in)
{
  m->v[*at] = 1000 * sizes[0] + in[0][sizes[0] - 1];
  return 0;
}

int FMI(EnterConfigurationMode)(Motor * m) { return !(m->configuring = true); }
int FMI(ExitConfigurationMode)(Motor * m) { return m->configuring ? m->configuring = false : 3; }
int FMI(DoStep)(Motor * m, double time, double step) { return do_step(m, time, step); }

Motor * FMI(InstantiateCoSimulation)(
  char * name, char * token, char * resources, bool visible, bool verbose, bool events, bool early,
  void * required, size_t count, void * environment, void (*logger)())
{
  return instantiate(environment, logger, verbose);
}
#endif
