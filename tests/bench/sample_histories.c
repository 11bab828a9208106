/* SPDX-License-Identifier: Apache-2.0 */
/* sample_histories MODEL COUNT writes random histories, too long for brute force, as 0.edn and so on. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tests/unit/history/oracle.h"

static void write_event(FILE *file, const hs_history *history, const hs_history_op *operation, bool invokes) {
    static const char *const types[] = {"invoke", "ok", "fail", "info"};
    char key[32], value[1024];
    fprintf(file, "{:process %" PRId64 ", :type :%s, :f :%s, :key %s, :value %s}\n", operation->process,
            types[invokes ? HS_HISTORY_INVOKE : operation->outcome],
            hs_datum_text(history, operation->function, NULL),
            hs_datum_format(history, operation->key, key, sizeof key),
            hs_datum_format(history, invokes ? operation->argument : operation->result, value, sizeof value));
}

static void write_history(FILE *file, const hs_history *history) {
    for (uint32_t position = 0; position < 2 * hs_history_count(history); position++)
        for (size_t i = 0; i < hs_history_count(history); i++) {
            const hs_history_op *operation = hs_history_operation(history, i);
            if (operation->invoked.position == position || operation->completed.position == position)
                write_event(file, history, operation, operation->invoked.position == position);
        }
}

int main(int argc, char **argv) {
    subject_kind subject = 0;
    while (argc == 3 && subject < STACK && strcmp(subject_names[subject], argv[1]) != 0)
        subject++;
    if (argc != 3 || subject == STACK)
        return 2;
    for (unsigned seed = 0; seed < strtoul(argv[2], NULL, 10); seed++) {
        char name[32];
        snprintf(name, sizeof name, "%u.edn", seed);
        FILE *file = fopen(name, "we");
        if (!file)
            return 1;
        /* Porcupine searches queues, and needs them short. */
        workload load = {subject, subject == QUEUE ? 24 : 60, 4, 1 + seed % 2, seed & 2 ? 4 : 0, 20, 40, 100};
        hs_history *history = hs_history_new();
        record_workload(history, &load, &(hs_rng){seed});
        write_history(file, history);
        hs_history_free(history);
        if (fclose(file) != 0)
            return 1;
    }
    return 0;
}
