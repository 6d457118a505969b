// A tuner's state. tuner.c fills it and search.c runs it.
#ifndef TBC_TUNE_TUNER_H
#define TBC_TUNE_TUNER_H

#include "runtime/objects.h"
#include "tune/watched.h"

typedef struct tbc_entrant {
    tbc_trial trial;
    tbc_choice choice;
    double later_seconds; // Of all runs but the first, which finds everything cold.
    bool racing;
} tbc_entrant;

struct tbc_tuner {
    tbc_object object;
    tbc_queue *queue;
    tbc_tuner_desc desc;
    tbc_watched *watched;
    tbc_text entrants; // Pointers into the arena.
    bool has_run;
    tbc_arena arena;
};

static inline tbc_entrant *tbc_tuner_entrant(const tbc_tuner *tuner, size_t index)
{
    return ((tbc_entrant *const *)tuner->entrants.data)[index];
}

#endif
