#include "runtime/bell.h"
#include "runtime/object.h"

struct tbc_event {
    tbc_object object;
    _Atomic uint64_t value;
    tbc_bell bell;
};

tbc_event *tbc_event_create(tbc_error **err)
{
    return tbc_object_create(sizeof(tbc_event), NULL, NULL, err);
}

TBC_DEFINE_REFERENCES(tbc_event)

uint64_t tbc_event_value(const tbc_event *event)
{
    return event ? atomic_load(&event->value) : 0;
}

void tbc_event_signal(tbc_event *event, uint64_t value)
{
    if (!event)
        return;
    uint64_t old = atomic_load(&event->value);
    while (old < value && !atomic_compare_exchange_weak(&event->value, &old, value)) {
    }
    tbc_bell_ring(&event->bell);
}

bool tbc_event_wait(tbc_event *event, uint64_t value, double seconds)
{
    if (!event)
        return false;
    double deadline = tbc_deadline(seconds);
    for (unsigned seen = tbc_bell_peek(&event->bell); event->value < value; seen = tbc_bell_peek(&event->bell))
        if (!tbc_bell_wait(&event->bell, seen, deadline))
            return false;
    return true;
}
