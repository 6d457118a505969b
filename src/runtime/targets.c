#include "runtime/targets.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "runtime/object.h"
#include "runtime/objects.h"

int tbc_target_rank(const char *target)
{
    if (strncmp(target, "sm_", strlen("sm_")) != 0)
        return strcmp(target, "avx512") == 0 ? 3 : strcmp(target, "avx2") == 0 ? 2 : strcmp(target, "x86-64") == 0;
    char *end = NULL;
    long generation = strtol(target + strlen("sm_"), &end, 10);
    return !*end && generation >= 75 && generation < 1000 ? (int)generation : 0;
}

bool tbc_variant_for_target(const char *target, tbc_variant *variant, tbc_error **err)
{
    if (!tbc_require(target, "the target", err))
        return false;
    tbc_device *cpu = NULL;
    if (strcmp(target, "cpu") == 0) {
        cpu = tbc_device_open("cpu", err);
        if (!cpu)
            return false;
        target = cpu->target;
    } else if (strcmp(target, "cuda") == 0) {
        target = "sm_75";
    }
    memset(variant, 0, sizeof *variant);
    snprintf(variant->target, sizeof variant->target, "%s", target);
    tbc_release(cpu);
    return tbc_target_rank(variant->target) ||
           tbc_fail(err, TBC_ERROR_NOT_FOUND,
                    "there is no target '%s'. There are: cpu, avx512, avx2, x86-64, cuda, sm_75 and later",
                    variant->target);
}
