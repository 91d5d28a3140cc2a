/* The types of what robot-dynamics codegen has traced. tick.h includes this. */
#pragma once

typedef void rd_tick(const double *parameters, const double *law_parameters, const double *memory,
                     const double *law_memory, const double *orders, const double *measured,
                     double *next, double *law_next);

typedef struct {
    double fingerprint;
    rd_tick *tick;
    int parameters, memory; /* sizes */
    int holds;              /* whether it is known to hold the arm at its reference */
} rd_law;

typedef struct {
    void (*apply)(const double *parameters, const double *memory, const double *x, double *next);
    int arguments;
} rd_event;

extern const rd_law rd_laws[];
extern const rd_event rd_events[];
extern const char *const rd_joint_names[];
extern const int rd_joint_places[], rd_feed_places[];
extern const double rd_blank_memory[], rd_blank_orders[];
