/* What surrounds the traced tick. robot_dynamics/realtime/protocol.py describes the messages. */
#include "controller.h"

#include <math.h>
#include <string.h>

#include "tick.h"

#define N RD_JOINTS
#define SEGMENT (2 + 6 * N)
#define SETUP (3 + 5 * N + RD_PARAMETERS + RD_HOLD)
#define MESSAGE                                                                                   \
    (256 + 4 * (SETUP + RD_LAW + RD_LAW_MEMORY + RD_ORDERS + RD_MEASURED) +                       \
     RD_FEEDS * RD_MOST_SEGMENTS * (5 + SEGMENT))
#define RECORD (RD_CYCLE + 3 * N + RD_MEASURED + RD_ORDERS + RD_MEMORY + RD_LAW_MEMORY)
#define INBOX 64
#define OUTBOX 512
#define RECORDS_IN_A_REPORT 80
#define MESSAGES_IN_A_TICK 4

#define GRACE 0.02        /* s for which a segment may be used past its end */
#define LARGEST_GAP 0.01  /* rad or m: between the reference and a path that is to continue it */
#define STRIKES 3         /* a state that cannot be true is skipped until it has come this often */
#define TURN 6.283185307179586

#define LOAD(x) __atomic_load_n(&(x), __ATOMIC_ACQUIRE)
#define STORE(x, value) __atomic_store_n(&(x), value, __ATOMIC_RELEASE)

typedef unsigned long long counter;

typedef struct {
    struct {
        double from, until, segment[SEGMENT];
    } entries[RD_QUEUE_LENGTH];
    counter first, end;
    double until; /* of the segment that is in the orders */
} queue;

struct rd_controller {
    int interfaces, active;

    /* From rd_receive to the tick. */
    struct {
        size_t size;
        double numbers[MESSAGE];
    } inbox[INBOX];
    counter accepted, applied, rejected;
    int rejection, received_law;

    /* From the tick to rd_report. */
    double outbox[OUTBOX][RECORD];
    counter recorded, reported;

    /* The tick's own. */
    const rd_law *law;
    double checksum, parameters[RD_PARAMETERS], hold[RD_HOLD], law_parameters[RD_LAW];
    struct {
        double low[N], high[N], jump[N], top_speed[N], wraps[N];
    } plausible;
    double memories[2][RD_MEMORY], law_memories[2][RD_LAW_MEMORY], *memory, *law_memory;
    double orders[RD_ORDERS], measured[RD_MEASURED], last[N], turns[N];
    queue queues[RD_FEEDS];
    int leader, strikes;
    double heard, lapses;
};

static double *copy(double *to, const double *from, size_t count)
{
    memcpy(to, from, count * sizeof *to);
    return to + count;
}

static double *spare_memory(rd_controller *c)
{
    return c->memories[c->memory == c->memories[0]];
}

static void apply(rd_controller *c, int event, const double *arguments)
{
    double *next = spare_memory(c);
    rd_events[event].apply(c->parameters, c->memory, arguments, next);
    c->memory = next;
}

static int is_active(const double *memory)
{
    return memory[MEMORY_running] > 0 && !(memory[MEMORY_fault_code] > 0);
}

static int follows_path(const double *memory)
{
    return is_active(memory) && !(memory[MEMORY_brakes] + memory[MEMORY_brake_next] > 0);
}

/* ---- Messages, off the real-time thread ---- */

static int is_index(double x, double count)
{
    return x >= 0 && x < count && x == floor(x);
}

/* `law` is the index of the law in force, or -1, and follows a setup. */
static int is_well_formed(const rd_controller *c, double kind, const double *x, double n, int *law)
{
    switch (is_index(kind, 64) ? (int)kind : 0) {
    case ITEM_SETUP:
        if (n < SETUP || !is_index(x[0], RD_LAWS) || x[1] != c->interfaces)
            return 0;
        *law = (int)x[0];
        return n == SETUP + rd_laws[*law].parameters;
    case ITEM_LAW_MEMORY:
        return *law >= 0 && n == 1 + rd_laws[*law].memory && is_index(x[0], 2);
    case ITEM_EVENT:
        return n >= 1 && is_index(x[0], RD_SENT_EVENTS) && n == 1 + rd_events[(int)x[0]].arguments;
    case ITEM_ORDERS:
        return n >= 1 && is_index(x[0], RD_ORDERS - n + 2);
    case ITEM_SEGMENT:
        return n == 3 + SEGMENT && is_index(x[0], RD_FEEDS);
    case ITEM_LEAP:
        return n == 0;
    case ITEM_OTHERS:
        return n == 2 * RD_NV;
    default:
        return 0;
    }
}

static int judge(const rd_controller *c, const double *x, size_t size, int *law)
{
    if (size < RD_HEADING)
        return REJECTION_MALFORMED;
    if (x[HEADING_fingerprint] != RD_FINGERPRINT)
        return REJECTION_FOR_ANOTHER_ROBOT_OR_TICK;
    if (x[HEADING_sequence] != (double)(c->accepted + 1))
        return REJECTION_OUT_OF_ORDER;
    if (size > MESSAGE || !is_index(x[HEADING_leads], 2))
        return REJECTION_MALFORMED;
    for (size_t i = 0; i < size; i++)
        if (!isfinite(x[i]))
            return REJECTION_MALFORMED;
    for (size_t i = RD_HEADING; i < size; i += 2 + (size_t)x[i + 1])
        if (i + 1 == size || !is_index(x[i + 1], (double)(size - i - 1)) ||
            !is_well_formed(c, x[i], x + i + 2, x[i + 1], law))
            return REJECTION_MALFORMED;
    return c->accepted - LOAD(c->applied) < INBOX ? 0 : REJECTION_TOO_EARLY;
}

int rd_receive(rd_controller *c, const double *message, size_t size)
{
    int law = c->received_law, rejection = judge(c, message, size, &law);
    if (rejection) {
        STORE(c->rejection, rejection);
        STORE(c->rejected, c->rejected + 1);
        return rejection;
    }
    c->received_law = law;
    c->inbox[c->accepted % INBOX].size = size;
    copy(c->inbox[c->accepted % INBOX].numbers, message, size);
    STORE(c->accepted, c->accepted + 1);
    return 0;
}

/* ---- The reference ---- */

static int push(queue *q, const double *entry)
{
    while (q->end > q->first && q->entries[(q->end - 1) % RD_QUEUE_LENGTH].from >= entry[0])
        q->end--;
    if (q->end - q->first == RD_QUEUE_LENGTH)
        return 0;
    memcpy(&q->entries[q->end++ % RD_QUEUE_LENGTH], entry, sizeof q->entries[0]);
    return 1;
}

/* Put the segments of a stamp into the orders. Returns whether one of them has run out. */
static int pick_segments(rd_controller *c, double time)
{
    int dry = 0;
    for (int k = 0; k < RD_FEEDS; k++) {
        queue *q = &c->queues[k];
        for (; q->first < q->end; q->first++) {
            const counter i = q->first % RD_QUEUE_LENGTH;
            if (!(q->entries[i].from <= time))
                break;
            copy(c->orders + rd_feed_places[k], q->entries[i].segment, SEGMENT);
            q->until = q->entries[i].until;
        }
        dry |= time > q->until + GRACE;
    }
    return dry;
}

/* Whether the orders, as they now are, would have given another reference at the last tick. */
static int leaps(rd_controller *c)
{
    const double *memory = c->memory, time = memory[MEMORY_seen_time];
    const double *curves[] = {c->orders + ORDERS_path_zero, c->orders + ORDERS_fade_zero};
    pick_segments(c, time);
    for (int j = 0; j < N; j++) {
        double q = -memory[MEMORY_seen_reference_q + j], v = -memory[MEMORY_seen_reference_v + j];
        for (int k = 0; k < 2; k++) {
            double s = fmax(time - curves[k][0] - curves[k][1], 0), value = 0, slope = 0;
            for (int power = 5; power >= 0; power--) {
                slope = slope * s + value;
                value = value * s + curves[k][2 + power * N + j];
            }
            q += value;
            v += slope;
        }
        if (!(fabs(q) + GRACE * fabs(v) <= LARGEST_GAP))
            return 1;
    }
    return 0;
}

/* Drop all that was ordered, and brake. A wrench fades. */
static void abandon(rd_controller *c)
{
    const double timeout = c->orders[ORDERS_state_timeout], same_law = 0;
    int presses = 0;
    for (int k = 0; k < 6; k++)
        presses |= c->orders[ORDERS_wrench + k] != 0;
    if (presses)
        apply(c, EVENT_retuned, &same_law);
    copy(c->orders, rd_blank_orders, RD_ORDERS);
    c->orders[ORDERS_state_timeout] = timeout;
    for (int k = 0; k < RD_FEEDS; k++) {
        c->queues[k].first = c->queues[k].end;
        c->queues[k].until = rd_feed_places[k] == ORDERS_path_zero ? -RD_UNBOUNDED : RD_UNBOUNDED;
    }
    apply(c, EVENT_abandoned, NULL);
}

static void lapse(rd_controller *c)
{
    c->lapses++;
    abandon(c);
}

/* A law that may not hold the arm runs only while somebody leads it. */
static void set_leader(rd_controller *c, int leader)
{
    const double same_law = 0;
    if (c->law && !c->law->holds && (c->leader == LEADER_PRESENT) != (leader == LEADER_PRESENT))
        apply(c, EVENT_retuned, &same_law);
    c->leader = leader;
}

/* ---- Messages, between ticks ---- */

static void take_setup(rd_controller *c, const double *x)
{
    if (c->law != &rd_laws[(int)x[0]])
        memset(c->law_memory, 0, sizeof c->law_memories[0]);
    c->law = &rd_laws[(int)x[0]];
    c->checksum = x[2];
    memcpy(&c->plausible, x + 3, sizeof c->plausible);
    copy(c->parameters, x + 3 + 5 * N, RD_PARAMETERS);
    copy(c->hold, x + SETUP - RD_HOLD, RD_HOLD);
    copy(c->law_parameters, x + SETUP, (size_t)c->law->parameters);
}

static void take_others(rd_controller *c, const double *whole)
{
    for (int i = 0; i < RD_NV; i++) {
        int own = 0;
        for (int j = 0; j < N; j++)
            own |= rd_joint_places[j] == i;
        if (!own) {
            c->measured[MEASURED_q + i] = whole[i];
            c->measured[MEASURED_v + i] = whole[RD_NV + i];
        }
    }
}

static void take_message(rd_controller *c, const double *message, size_t size)
{
    int fits = 1, steers = 0, may_leap = 0;
    for (size_t i = RD_HEADING; i < size; i += 2 + (size_t)message[i + 1]) {
        const double *x = message + i + 2;
        const size_t n = (size_t)message[i + 1];
        switch ((int)message[i]) {
        case ITEM_SETUP:
            take_setup(c, x);
            break;
        case ITEM_LAW_MEMORY:
            for (size_t k = 1; k < n; k++)
                c->law_memory[k - 1] = x[k] + (x[0] > 0 ? c->law_memory[k - 1] : 0);
            break;
        case ITEM_EVENT:
            apply(c, (int)x[0], x + 1);
            steers |= x[0] == EVENT_steered;
            break;
        case ITEM_ORDERS:
            copy(c->orders + (int)x[0], x + 1, n - 1);
            break;
        case ITEM_SEGMENT:
            fits &= push(&c->queues[(int)x[0]], x + 1);
            steers |= x[1] < c->memory[MEMORY_seen_time];
            break;
        case ITEM_LEAP:
            may_leap = 1;
            break;
        case ITEM_OTHERS:
            take_others(c, x);
            break;
        }
    }
    set_leader(c, message[HEADING_leads] > 0 ? LEADER_PRESENT : LEADER_RELEASED);
    c->heard = NAN;
    if (!c->active)
        return;
    if (message[HEADING_lapses] != c->lapses || c->leader == LEADER_RELEASED)
        abandon(c);
    else if (!fits || (steers && !may_leap && follows_path(c->memory) && leaps(c)))
        lapse(c);
}

static void take_messages(rd_controller *c, int most)
{
    for (; most > 0 && c->applied < LOAD(c->accepted); most--) {
        take_message(c, c->inbox[c->applied % INBOX].numbers, c->inbox[c->applied % INBOX].size);
        STORE(c->applied, c->applied + 1);
    }
}

/* ---- The cycle ---- */

static void write_command(const rd_controller *c, double *command)
{
    for (int j = 0; j < N; j++) {
        command[j] = c->memory[MEMORY_output_sent + j] / c->parameters[PARAMETERS_output_scale + j];
        command[N + j] = c->memory[MEMORY_aim_q + j] - c->turns[j];
        command[2 * N + j] = c->memory[MEMORY_aim_v + j];
    }
}

static void run(rd_controller *c, rd_tick *tick, const double *law_parameters, int remembers)
{
    double *next = spare_memory(c), *law_next = c->law_memories[c->law_memory == c->law_memories[0]];
    tick(c->parameters, law_parameters, c->memory, c->law_memory, c->orders, c->measured, next,
         law_next);
    c->memory = next;
    if (remembers)
        c->law_memory = law_next;
}

static void tick(rd_controller *c)
{
    if (is_active(c->memory)) {
        if (c->leader == LEADER_PRESENT || c->law->holds)
            run(c, c->law->tick, c->law_parameters, 1);
        else
            run(c, rd_standby, c->hold, 0);
    }
    if (!is_active(c->memory))
        run(c, rd_hold, c->hold, 0);
}

static void measure(rd_controller *c, double time, const double *q, const double *v)
{
    c->measured[MEASURED_time] = time;
    for (int j = 0; j < N; j++) {
        c->measured[MEASURED_q + rd_joint_places[j]] = q[j];
        c->measured[MEASURED_v + rd_joint_places[j]] = v[j];
    }
}

void rd_step(rd_controller *c, double time, const double *q, const double *v, double *command)
{
    take_messages(c, MESSAGES_IN_A_TICK);
    measure(c, time, q, v);
    if (!(c->heard <= time))
        c->heard = time;
    if (c->leader == LEADER_PRESENT && time - c->heard > c->orders[ORDERS_state_timeout]) {
        set_leader(c, LEADER_SILENT);
        lapse(c);
    }
    if (pick_segments(c, time) && follows_path(c->memory))
        lapse(c);

    /* A full outbox costs the front end a record, and the arm nothing. */
    double *record = NULL;
    if (c->recorded - LOAD(c->reported) < OUTBOX) {
        double *end = (record = c->outbox[c->recorded % OUTBOX]) + RD_CYCLE + 3 * N;
        end = copy(copy(end, c->measured, RD_MEASURED), c->orders, RD_ORDERS);
        end = copy(copy(end, c->memory, RD_MEMORY), c->law_memory, (size_t)c->law->memory);
        record[CYCLE_size] = (double)(end - record);
        record[CYCLE_applied] = (double)c->applied;
        record[CYCLE_lapses] = c->lapses;
        record[CYCLE_leader] = c->leader;
        record[CYCLE_checksum] = c->checksum;
    }
    tick(c);
    write_command(c, command);
    if (record) {
        copy(record + RD_CYCLE, command, 3 * N);
        STORE(c->recorded, c->recorded + 1);
    }
}

void rd_update(rd_controller *c, double time, const double *q, const double *v, double *command)
{
    const double dt = c->memory[MEMORY_seen_exists] > 0 ? time - c->measured[MEASURED_time] : 1;
    double unwrapped[N], turns[N], jump[5] = {0};
    int odd = 0;
    for (int j = 0; j < N; j++) {
        const double top = c->plausible.top_speed[j];
        const double speed = fabs(c->measured[MEASURED_v + rd_joint_places[j]]);
        turns[j] = c->plausible.wraps[j] > 0 ? TURN * round((c->last[j] - q[j]) / TURN) : 0;
        const int possible = q[j] >= c->plausible.low[j] && q[j] <= c->plausible.high[j];
        unwrapped[j] = possible ? q[j] + turns[j] : NAN;
        const double moved = unwrapped[j] - c->last[j];
        if (fabs(moved) > c->plausible.jump[j] + fabs(dt) * (top + speed))
            copy(jump, (const double[]){RD_JUMPED, j, moved, dt}, 4);
        odd |= !possible || !(fabs(v[j]) <= 2 * top) || jump[0] > 0;
    }
    c->strikes = odd ? c->strikes + (c->strikes < STRIKES) : 0;
    if (odd && c->strikes < STRIKES) {
        write_command(c, command);
        return;
    }
    if (jump[0] > 0)
        apply(c, EVENT_interrupted, jump);
    for (int j = 0; j < N; j++)
        if (!isnan(unwrapped[j])) {
            c->turns[j] = turns[j];
            c->last[j] = unwrapped[j];
        }
    rd_step(c, time, unwrapped, v, command);
}

/* ---- The life cycle ---- */

size_t rd_size(void)
{
    return sizeof(rd_controller);
}

size_t rd_report_size(void)
{
    return RD_STATUS + RD_LAWS + RECORDS_IN_A_REPORT * RECORD;
}

void rd_init(rd_controller *c, int interfaces)
{
    memset(c, 0, sizeof *c);
    c->interfaces = interfaces;
    c->received_law = -1;
    c->memory = c->memories[0];
    c->law_memory = c->law_memories[0];
    copy(c->memory, rd_blank_memory, RD_MEMORY);
}

const char *rd_activate(rd_controller *c, const double *q, const double *v, double *command)
{
    take_messages(c, INBOX);
    if (!c->law)
        return "it has no parameters yet. The node dynamics_controller sends them, and activates "
               "it, when its service ~/start is called";
    for (int j = 0; j < N; j++)
        if (!(q[j] >= c->plausible.low[j] && q[j] <= c->plausible.high[j] && isfinite(v[j])))
            return "a joint reports no velocity, or an impossible position";
    memset(c->turns, 0, sizeof c->turns);
    copy(c->last, q, N);
    abandon(c);

    /* The hardware is written before the first update, whose clock is not known yet. */
    copy(c->memory, rd_blank_memory, RD_MEMORY);
    apply(c, EVENT_started, NULL);
    measure(c, 0, q, v);
    run(c, rd_hold, c->hold, 0);
    write_command(c, command);
    c->memory[MEMORY_seen_exists] = 0;
    c->memory[MEMORY_broken] = c->memory[MEMORY_brake_next] = 1;

    c->strikes = 0;
    c->heard = NAN;
    STORE(c->active, 1);
    return NULL;
}

void rd_deactivate(rd_controller *c, double *command)
{
    apply(c, EVENT_let_go, NULL);
    write_command(c, command);
    c->leader = LEADER_RELEASED;
    STORE(c->active, 0);
}

size_t rd_report(rd_controller *c, double *report)
{
    const int active = LOAD(c->active);
    if (!active) {
        take_messages(c, INBOX);
        STORE(c->reported, c->recorded);
    }
    double *end = report + RD_STATUS;
    for (int k = 0; k < RD_LAWS; k++)
        *end++ = rd_laws[k].fingerprint;
    for (int k = 0; k < RECORDS_IN_A_REPORT && c->reported < LOAD(c->recorded); k++) {
        const double *record = c->outbox[c->reported % OUTBOX];
        end = copy(end, record, (size_t)record[CYCLE_size]);
        STORE(c->reported, c->reported + 1);
    }
    report[STATUS_fingerprint] = RD_FINGERPRINT;
    report[STATUS_interfaces] = c->interfaces;
    report[STATUS_active] = active;
    report[STATUS_accepted] = (double)LOAD(c->accepted);
    report[STATUS_rejected] = (double)LOAD(c->rejected);
    report[STATUS_rejection] = LOAD(c->rejection);
    report[STATUS_laws] = RD_LAWS;
    return (size_t)(end - report);
}
