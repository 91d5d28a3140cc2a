/* The plugin's C behind a pipe. A request is doubles: a call, a count, and its arguments. */
#include <stdio.h>
#include <stdlib.h>

#include "controller.h"
#include "tick.h"

int main(void)
{
    rd_controller *c = malloc(rd_size());
    double head[2], *out = malloc(sizeof(double) * (1 + rd_report_size()));
    while (fread(head, sizeof(double), 2, stdin) == 2) {
        /* Of the exact size, so that the sanitizer sees any read past its end. */
        size_t count = (size_t)head[1], size = 3 * RD_JOINTS;
        double *x = malloc(sizeof(double) * count);
        if (fread(x, sizeof(double), count, stdin) != count)
            return 1;
        switch ((int)head[0]) {
        case 0: rd_init(c, (int)x[0]); size = 0; break;
        case 1: out[1] = rd_receive(c, x, count); size = 1; break;
        case 2: size = rd_report(c, out + 1); break;
        case 3: size *= !rd_activate(c, x, x + RD_JOINTS, out + 1); break;
        case 4: rd_update(c, x[0], x + 1, x + 1 + RD_JOINTS, out + 1); break;
        case 5: rd_step(c, x[0], x + 1, x + 1 + RD_JOINTS, out + 1); break;
        default: rd_deactivate(c, out + 1);
        }
        out[0] = (double)size;
        fwrite(out, sizeof(double), 1 + size, stdout);
        fflush(stdout);
        free(x);
    }
    free(c);
    free(out);
    return 0;
}
