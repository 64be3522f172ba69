#include "quality.h"

#include <math.h>

enum { NEIGHBOURS = 10 };

double mean_squared_displacement(size_t count, const double *before, const double *after) {
    double shift[2] = {0}, sum = 0;
    for (size_t i = 0; i < 2 * count; i++) shift[i % 2] += (after[i] - before[i]) / (double)count;
    for (size_t i = 0; i < 2 * count; i++) sum += pow(after[i] - before[i] - shift[i % 2], 2);
    return sum / (double)count;
}

/* Gives how many there are. Ties go to the earlier item. */
static size_t find_nearest(size_t count, const double *at, size_t item, size_t *nearest) {
    double distances[NEIGHBOURS + 1];
    size_t found = 0;
    for (size_t other = 0; other < count; other++) {
        if (other == item) continue;
        const double dx = at[2 * other] - at[2 * item], dy = at[2 * other + 1] - at[2 * item + 1];
        size_t place = found;
        for (; place > 0 && distances[place - 1] > dx * dx + dy * dy; place--)
            distances[place] = distances[place - 1], nearest[place] = nearest[place - 1];
        distances[place] = dx * dx + dy * dy, nearest[place] = other;
        found += found < NEIGHBOURS;
    }
    return found;
}

double neighbours_kept(size_t count, const double *before, const double *after) {
    size_t kept = 0, total = 0;
    for (size_t item = 0; item < count; item++) {
        size_t then[NEIGHBOURS + 1], now[NEIGHBOURS + 1];
        const size_t found = find_nearest(count, before, item, then);
        const size_t found_now = find_nearest(count, after, item, now);
        for (size_t i = 0; i < found; i++)
            for (size_t j = 0; j < found_now; j++) kept += then[i] == now[j];
        total += found;
    }
    return total ? (double)kept / (double)total : 1;
}

double order_flips(size_t count, const double *before, const double *after) {
    size_t flips = 0;
    for (size_t i = 0; i < 2 * count; i++)
        for (size_t j = i % 2; j < i; j += 2)
            flips += (before[i] - before[j]) * (after[i] - after[j]) < 0;
    return count > 1 ? (double)flips / ((double)count * (double)(count - 1)) : 0;
}
