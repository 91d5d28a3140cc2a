/* All that the plugin does, in C99 with GCC's atomics. Nothing here allocates, locks or waits.
 *
 * Three threads may each call one of rd_update, rd_receive and rd_report at the same time.
 * rd_activate and rd_deactivate may overlap only rd_receive.
 *
 * q and v are of the commanded joints. A command is their efforts, positions and velocities.
 */
#pragma once

#include <stddef.h>

typedef struct rd_controller rd_controller;

/* The bytes of a controller, and the most doubles of a report. */
size_t rd_size(void);
size_t rd_report_size(void);

/* `interfaces` has bit k set if part k of a command reaches the hardware. */
void rd_init(rd_controller *c, int interfaces);

/* Queue a message of the front end's. Returns 0, or why it is rejected. */
int rd_receive(rd_controller *c, const double *message, size_t size);

/* Write the status and some of the ticks that have not been reported. Returns the size. */
size_t rd_report(rd_controller *c, double *report);

/* Take the arm where it is, with the command that holds it. Returns NULL, or why it cannot. */
const char *rd_activate(rd_controller *c, const double *q, const double *v, double *command);

/* Answer a state. rd_update screens it first, and rd_step takes it as it is. */
void rd_update(rd_controller *c, double time, const double *q, const double *v, double *command);
void rd_step(rd_controller *c, double time, const double *q, const double *v, double *command);

/* Let go, with the command to leave behind. */
void rd_deactivate(rd_controller *c, double *command);
