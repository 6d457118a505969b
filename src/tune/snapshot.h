// A copy of a buffer that stays on a GPU, and is compared there. Most trials give the very bytes of the first, and
// fetching those would take hundreds of times as long as the trial. This is only a short cut, so it reports no errors.
#ifndef TBC_TUNE_SNAPSHOT_H
#define TBC_TUNE_SNAPSHOT_H

#include "tombac/tombac.h"

typedef struct tbc_snapshot {
    tbc_buffer *bytes; // NULL if there is none.
    tbc_buffer *differs;
    tbc_compute_pipeline *find_difference;
} tbc_snapshot;

tbc_snapshot tbc_snapshot_take(tbc_queue *queue, tbc_buffer *buffer);
bool tbc_snapshot_matches(const tbc_snapshot *snapshot, tbc_queue *queue, tbc_buffer *buffer); // False if unknown.
void tbc_snapshot_free(tbc_snapshot *snapshot);

#endif
