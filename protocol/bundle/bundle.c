/* SPDX-License-Identifier: Apache-2.0 */
/* Making a bundle and writing its text. */
#include "protocol/bundle/bundle.h"

#include <inttypes.h>
#include <stdio.h>

#include "config.h"
#include "protocol/base/containers.h"
#include "protocol/base/text.h"
#include "protocol/bundle/syntax.h"

hs_bundle *hs_bundle_new(const char *target, const char *backend, uint64_t seed) {
    hs_bundle *bundle = HS_NEW(hs_bundle);
    *bundle = (hs_bundle){
        .format = HS_BUNDLE_FORMAT,
        .header = hs_strdup("hairspring-bundle v2"),
        .seed = seed,
        .build = hs_strdup(HS_VERSION),
        .target = hs_strdup(target),
        .backend = hs_strdup(backend),
    };
    return bundle;
}

void hs_bundle_free(hs_bundle *bundle) {
    if (!bundle)
        return;
    free(bundle->header);
    free(bundle->build);
    free(bundle->target);
    free(bundle->backend);
    hs_pairs_free(bundle->params);
    arrfree(bundle->path);
    hs_texts_free(bundle->steps);
    free(bundle);
}

static void write_byte(FILE *out, char byte, bool escaped) {
    fprintf(out, escaped ? "%%%02X" : "%c", (unsigned char)byte);
}

static void write_name(FILE *out, const char *name) {
    for (const char *c = name; *c; c++)
        write_byte(out, *c, *c == '%' || !strchr(HS_BUNDLE_KEY_CHARACTERS, *c));
}

/* Escapes what a terminal would act on, a final blank that a log would lose, and the blank that would
 * make the line end like a header. */
static void write_value(FILE *out, const char *value) {
    HS_AUTO_FREE char *clean = hs_text_line(value);
    bool is_clean = hs_text_is(clean, value);
    fputc('=', out);
    for (const char *c = value; *c; c++) {
        bool is_plain = (*c >= ' ' && *c <= '~') || is_clean;
        bool is_fragile = *c == ' ' && (!c[1] || hs_bundle_is_version(c + 1));
        write_byte(out, *c, *c == '%' || !is_plain || is_fragile);
    }
    fputc('\n', out);
}

static void write_choice(FILE *out, const hs_choice *choice) {
    size_t arg_count = HS_CHOICE_ARGS;
    while (arg_count > 0 && choice->args[arg_count - 1] == 0)
        arg_count--;
    if (choice->class == HS_CHOICE_OPERATION && arg_count == 0) {
        fprintf(out, "%016" PRIx64, choice->id);
        return;
    }
    HS_ASSERT(choice->class < strlen(HS_BUNDLE_CLASS_LETTERS));
    fprintf(out, "%c:%" PRIx64, HS_BUNDLE_CLASS_LETTERS[choice->class], choice->id);
    for (size_t i = 0; i < arg_count; i++)
        fprintf(out, ".%" PRIx64, choice->args[i]);
}

/* The lines that follow the header and the sum. */
static void write_body(FILE *out, const hs_bundle *bundle) {
    fprintf(out, "seed=%" PRIu64 "\nbuild", bundle->seed);
    write_value(out, bundle->build);
    /* Apart from the sum, so that no one deletion takes both and leaves a bundle like the original's. */
    if (bundle->format)
        fprintf(out, "format=%" PRIu64 "\n", bundle->format);
    fputs("target", out);
    write_value(out, bundle->target);
    fputs("backend", out);
    write_value(out, bundle->backend);
    HS_FOREACH(param, bundle->params) {
        fputs("param.", out);
        write_name(out, param->name);
        write_value(out, param->value);
    }
    fputs("path=", out);
    HS_FOREACH(choice, bundle->path) {
        fputs(choice == bundle->path ? "" : ",", out);
        write_choice(out, choice);
    }
    fputc('\n', out);
    for (size_t i = 0; i < arrlenu(bundle->steps) && i < HS_BUNDLE_STEPS_MAX; i++) {
        fprintf(out, "step.%zu", i + 1);
        write_value(out, bundle->steps[i]);
    }
}

char *hs_bundle_sum(const char *header, const char *body) {
    size_t line_count = 0;
    for (const char *c = body; *c; c++)
        line_count += *c == '\n';
    HS_AUTO_FREE char *text = hs_format("%s\n%s", header, body);
    hs_digest digest = hs_digest_bytes(text, strlen(text));
    return hs_format("%zu:%.16s", line_count, digest.hex);
}

char *hs_bundle_format(const hs_bundle *bundle) {
    HS_AUTO_FREE char *body = NULL;
    size_t size;
    FILE *out = hs_allocated(open_memstream(&body, &size));
    write_body(out, bundle);
    hs_allocated(fclose(out) == 0 ? body : NULL);

    if (!bundle->format)
        return hs_format("%s\n%s", bundle->header, body);
    HS_AUTO_FREE char *sum = hs_bundle_sum(bundle->header, body);
    return hs_format("%s\nsum=%s\n%s", bundle->header, sum, body);
}

hs_digest hs_bundle_hash(const hs_bundle *bundle) {
    HS_AUTO_FREE char *text = hs_bundle_format(bundle);
    return hs_digest_bytes(text, strlen(text));
}
