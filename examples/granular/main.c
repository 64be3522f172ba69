/* Pours the grains, and reports twice a simulated second until they rest. */
#include "simulation.h"

#include <stdio.h>

int main(void) {
    static Simulation simulation;
    const int steps_a_report = (int)(0.5 / TIME_STEP);
    const char *error = simulation_start(&simulation);
    size_t began = 0;
    printf("  time  contacts  began  top speed\n");
    for (int step = 1; !error && step * TIME_STEP < 20; step++) {
        error = simulation_step(&simulation);
        if (error) break;
        began += simulation.contacts->began_count;
        if (step % steps_a_report != 0) continue;
        const double speed = simulation_top_speed(&simulation);
        printf("%4.1f s  %8zu  %5zu  %5.3f m/s\n", step * TIME_STEP, simulation.contacts->count,
               began, speed);
        began = 0;
        if (speed < 1e-3) break;
    }
    if (error) fprintf(stderr, "%s\n", error);
    simulation_stop(&simulation);
    return error != NULL;
}
