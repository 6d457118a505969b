// A race in rounds. Trials take turns, so that a busy spell on the machine slows them all alike, and each is judged by
// its fastest run, since noise only ever adds time. The margin by which one may trail the leader narrows each round,
// and those dropped early get one more turn, in case they were only unlucky.
#include <math.h>

#include "runtime/object.h"
#include "tune/tuner.h"

enum { ROUNDS = 24, SECOND_CHANCE = 4, FINALISTS = 2, MOST_RUNS_IN_A_TURN = 4 };

static const double SHORTEST_TURN = 1e-3; // Seconds; quick kernels run several times in one.
// After round r, a trial goes on if it trails by at most the margin over r, and is among the best share over r. Both
// grow with the noise once that is more than quiet.
static const double FIRST_MARGIN = 0.8, FIRST_SHARE = 0.6, QUIET_NOISE = 0.25;

static const tbc_tolerance default_tolerance = {.relative = 1e-5, .absolute = 1e-6};

static bool commit_and_wait(tbc_command_buffer *commands, bool recorded, tbc_error **err)
{
    if (recorded)
        tbc_command_buffer_commit(commands);
    return recorded && tbc_command_buffer_wait(commands, err);
}

// `trial` is the one that runs next, or NULL at the end.
static bool restore(const tbc_tuner *tuner, const tbc_trial *trial, tbc_error **err)
{
    tbc_command_buffer *commands = tbc_command_buffer_create(tuner->queue, NULL, err);
    if (!commands)
        return false;
    tbc_watched_restore(tuner->watched, commands);
    bool recorded = !trial || !tuner->desc.restore || tuner->desc.restore(trial, commands, tuner->desc.user, err);
    bool ok = commit_and_wait(commands, recorded, err);
    tbc_release(commands);
    return ok;
}

static bool run_once(const tbc_tuner *tuner, tbc_entrant *entrant, tbc_error **err)
{
    tbc_trial *trial = &entrant->trial;
    tbc_command_buffer_desc desc = {.timeout = tuner->desc.timeout, .label = "trial"};
    tbc_command_buffer *commands =
        restore(tuner, trial, err) ? tbc_command_buffer_create(tuner->queue, &desc, err) : NULL;
    if (!commands)
        return false;
    tbc_compute_encoder *encoder = tbc_compute_encoder_begin(commands, NULL);
    tbc_compute_encoder_set_pipeline(encoder, trial->pipeline);
    bool encoded = tuner->desc.encode(trial, encoder, tuner->desc.user, err);
    tbc_compute_encoder_end(encoder);
    bool ok = commit_and_wait(commands, encoded, err);
    double seconds = tbc_command_buffer_end_time(commands) - tbc_command_buffer_start_time(commands);
    entrant->later_seconds += ok && trial->runs ? seconds : 0;
    if (ok)
        trial->seconds = trial->runs++ ? fmin(trial->seconds, seconds) : seconds;
    tbc_release(commands);
    return ok;
}

static bool verify(const tbc_tuner *tuner, const tbc_trial *trial, tbc_error **err)
{
    if (tuner->desc.verify)
        return tuner->desc.verify(trial, tuner->desc.user, err);
    tbc_tolerance tolerance = {tuner->desc.relative_tolerance, tuner->desc.absolute_tolerance};
    bool is_given = tolerance.relative || tolerance.absolute;
    return tbc_watched_check(tuner->watched, tuner->queue, is_given ? tolerance : default_tolerance, err);
}

static void take_turn(const tbc_tuner *tuner, size_t index, size_t round)
{
    tbc_entrant *entrant = tbc_tuner_entrant(tuner, index);
    tbc_trial *trial = &entrant->trial;
    tbc_error *error = (tbc_error *)trial->error;
    double start = tbc_now();
    bool ok = !error && run_once(tuner, entrant, &error) && (round || verify(tuner, trial, &error));
    for (int runs = 1; ok && round && runs < MOST_RUNS_IN_A_TURN && tbc_now() - start < SHORTEST_TURN; runs++)
        ok = run_once(tuner, entrant, &error);
    if (!ok)
        tbc_fail(&error, TBC_ERROR_MISMATCH, "the program rejected it");
    trial->error = error;
    trial->correct = entrant->racing = ok;
    if (tuner->desc.progress)
        tuner->desc.progress(trial, index, round, tuner->desc.user);
}

static const tbc_trial *leader(const tbc_tuner *tuner)
{
    const tbc_trial *best = NULL;
    for (size_t i = 0; i < tbc_tuner_trial_count(tuner); i++) {
        const tbc_trial *trial = tbc_tuner_trial(tuner, i);
        best = trial->correct && (!best || trial->seconds < best->seconds) ? trial : best;
    }
    return best;
}

// How far runs lie above their trial's fastest, as a share of it.
static double noise(const tbc_tuner *tuner)
{
    double sum = 0, count = 0;
    for (size_t i = 0; i < tbc_tuner_trial_count(tuner); i++) {
        const tbc_entrant *entrant = tbc_tuner_entrant(tuner, i);
        if (entrant->trial.correct && entrant->trial.runs > 1 && entrant->trial.seconds > 0) {
            sum += entrant->later_seconds / (double)(entrant->trial.runs - 1) / entrant->trial.seconds - 1;
            count++;
        }
    }
    return count ? sum / count : 0;
}

static size_t count_faster(const tbc_tuner *tuner, double seconds)
{
    size_t count = 0;
    for (size_t i = 0; i < tbc_tuner_trial_count(tuner); i++)
        count += tbc_tuner_trial(tuner, i)->correct && tbc_tuner_trial(tuner, i)->seconds < seconds;
    return count;
}

// Returns how many are left.
static size_t drop_stragglers(const tbc_tuner *tuner, size_t round)
{
    const tbc_trial *best = leader(tuner);
    double leeway = fmax(1, noise(tuner) / QUIET_NOISE) / (double)round;
    double places = fmax(FINALISTS, (double)count_faster(tuner, INFINITY) * FIRST_SHARE * leeway);
    size_t left = 0;
    for (size_t i = 0; best && i < tbc_tuner_trial_count(tuner); i++) {
        tbc_entrant *entrant = tbc_tuner_entrant(tuner, i);
        double seconds = entrant->trial.seconds;
        entrant->racing = entrant->trial.correct && seconds <= best->seconds * (1 + FIRST_MARGIN * leeway) &&
                          (double)count_faster(tuner, seconds) < places;
        left += entrant->racing;
    }
    return left;
}

static void race(const tbc_tuner *tuner)
{
    for (size_t round = 1; round <= ROUNDS; round++) {
        for (size_t i = 0; i < tbc_tuner_trial_count(tuner); i++)
            if (round == SECOND_CHANCE ? tbc_tuner_trial(tuner, i)->correct : tbc_tuner_entrant(tuner, i)->racing)
                take_turn(tuner, i, round);
        if (!tuner->desc.exhaustive && drop_stragglers(tuner, round) <= 1 && round >= SECOND_CHANCE)
            return;
    }
}

static bool begin(tbc_tuner *tuner, tbc_error **err)
{
    if (tuner->has_run || !tbc_tuner_trial_count(tuner))
        return tbc_fail(err, TBC_ERROR_INVALID_STATE, "the tuner %s",
                        tuner->has_run ? "has already run" : "has no candidates");
    if (!tuner->watched && !tuner->desc.verify)
        return tbc_fail(err, TBC_ERROR_INVALID_STATE,
                        "the tuner cannot tell right from wrong; watch a result, or give `verify`");
    tuner->has_run = true;
    tbc_command_buffer *commands = tbc_command_buffer_create(tuner->queue, NULL, err);
    bool ok = commands && commit_and_wait(commands, tbc_watched_save(tuner->watched, commands, err), err);
    tbc_release(commands);
    return ok;
}

const tbc_trial *tbc_tuner_run(tbc_tuner *tuner, tbc_error **err)
{
    if (!tbc_require(tuner, "the tuner", err) || !begin(tuner, err))
        return NULL;
    const tbc_trial *first = tbc_tuner_trial(tuner, 0);
    for (size_t i = 0; i < tbc_tuner_trial_count(tuner) && (!i || first->correct || tuner->desc.verify); i++)
        take_turn(tuner, i, 0);
    race(tuner);
    const tbc_trial *best = leader(tuner);
    if (!best)
        tbc_fail(err, tbc_error_get_code(first->error), "%s: %s",
                 tuner->desc.verify ? "no trial is correct; the first"
                                    : "the first trial, which the others must match, failed",
                 tbc_error_message(first->error));
    return restore(tuner, NULL, err) ? best : NULL;
}
