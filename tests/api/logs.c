// os_log messages, as a handler receives them.
#include <stdio.h>

#include "support.h"

typedef struct transcript {
    char text[256];
} transcript;

static void record_message(tbc_log_level level, const char *subsystem, const char *category, const char *message,
                           void *user)
{
    transcript *seen = user;
    size_t used = strlen(seen->text);
    snprintf(seen->text + used, sizeof seen->text - used, "%d/%s/%s/%s;", (int)level, subsystem, category, message);
}

static void record_end(tbc_command_buffer *commands, void *user)
{
    (void)commands;
    record_message(TBC_LOG_DEBUG, "", "", "end", user);
}

TEST(a_log_handler_gets_its_command_buffers_messages_before_completion)
{
    tbc_compute_pipeline *pipeline = pipeline_of(
        METAL(
        constant os_log mine("app", "blur");
        kernel void talk(constant uint &n) { mine.log_fault("pass %u", n); }), "talk");
    for (int repeat = 0; repeat < 2; repeat++) {
        transcript seen = {""};
        tbc_compute_encoder *encoder = begin_compute(pipeline);
        tbc_command_buffer *commands = tbc_compute_encoder_command_buffer(encoder);
        tbc_command_buffer_set_log_handler(commands, record_message, &seen);
        tbc_command_buffer_add_completed_handler(commands, record_end, &seen);
        for (uint32_t pass = 1; pass <= 2; pass++) {
            tbc_compute_encoder_set_bytes(encoder, &pass, sizeof pass, 0);
            tbc_compute_encoder_dispatch_threads(encoder, ROW(1), ANY_GROUP);
        }
        OK(run_compute(encoder));
        assert_string_equal(seen.text, "4/app/blur/pass 1;4/app/blur/pass 2;0///end;");
    }
}
