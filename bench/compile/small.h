// Both sides run y = SMALL_SCALE * x + y, where x and y count from 0, and write y to a file.
#ifndef BENCH_COMPILE_SMALL_H
#define BENCH_COMPILE_SMALL_H

enum { SMALL_COUNT = 1024, SMALL_SCALE = 2 };

#endif
