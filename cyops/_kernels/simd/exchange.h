/* The step of a sorting network. */
#include "simd.h"

/* The rows are restricted, or the compiler would pass the results through memory of its own. */
#define ORDER_ROWS(name, type)                                                  \
    LEAF void name(type *__restrict upper, type *__restrict lower, int n) {     \
        for (int i = 0; i < n; i++) {                                           \
            const type a = upper[i], b = lower[i];                              \
            upper[i] = a < b ? a : b;                                           \
            lower[i] = a > b ? a : b;                                           \
        }                                                                       \
    }
ORDER_ROWS(order_singles, float)
ORDER_ROWS(order_doubles, double)

/* Of n pairs of floats, none of them NaN, puts the lesser in the upper row. */
LEAF void order_rows(char *upper, char *lower, int n, int width) {
    if (width == 4) order_singles((float *)upper, (float *)lower, n);
    else order_doubles((double *)upper, (double *)lower, n);
}
