/* SPDX-License-Identifier: Apache-2.0 */
/* Loading hairspring.toml, and finding a target in it. */
#include "protocol/config/config.h"

#include "protocol/base/containers.h"
#include "protocol/base/suggest.h"
#include "protocol/base/text.h"
#include "protocol/config/toml.h"

static const hs_key file_keys[] = {{"target", HS_KEY_OTHER}, {0}};

static int add_configured(hs_config *config, const char *path, json_object *targets, hs_error *err) {
    if (!json_object_is_type(targets, json_type_object)) {
        hs_error_say(err, -EINVAL, "'target' must hold one [target.NAME] table for each target");
        return hs_toml_blame(path, targets, err);
    }
    json_object_object_foreach(targets, name, table) {
        hs_config_entry entry = {0};
        json_object *culprit = table;
        if (!json_object_is_type(table, json_type_object)) {
            HS_AUTO_FREE char *shown = hs_text_line(name);
            hs_error_say(err, -EINVAL, "'%.80s' must be inside a table that starts with [target.NAME]",
                         shown);
            return hs_toml_blame(path, culprit, err);
        }
        if (hs_target_from_table(name, table, &entry.target, &culprit, err) < 0)
            return hs_toml_blame(path, culprit, err);
        arrput(config->entries, entry);
    }
    return 0;
}

static void add_demo(hs_config *config, const hs_demo *demo) {
    HS_AUTO_VALUE json_object *value = hs_new_object();
    hs_set_text(value, "name", demo->name);
    hs_set_text(value, "kind", "sim");
    hs_set_text(value, "sim", demo->name);
    hs_set_text(value, "description", demo->description);

    hs_config_entry entry = {.is_demo = true};
    hs_error err;
    int r = hs_target_from_value(value, &entry.target, &err);
    HS_ASSERT(r >= 0);
    arrput(config->entries, entry);
}

static int by_name(const void *a, const void *b) {
    return strcmp(((const hs_config_entry *)a)->target->name, ((const hs_config_entry *)b)->target->name);
}

int hs_config_from_targets(const char *path, json_object *targets, hs_config **ret, hs_error *err) {
    HS_CLEANUP(hs_config_freep) hs_config *config = HS_NEW(hs_config);
    int r = targets ? add_configured(config, path, targets, err) : 0;
    if (r < 0)
        return r;
    for (size_t i = 0; i < hs_demo_count; i++)
        if (!hs_get(targets, hs_demos[i].name))
            add_demo(config, &hs_demos[i]);

    HS_ASSERT(config->entries);
    qsort(config->entries, arrlenu(config->entries), sizeof *config->entries, by_name);
    config->has_file = path != NULL;
    *ret = HS_TAKE(config);
    return 0;
}

int hs_config_load(const char *path, bool must_exist, hs_config **ret, hs_error *err) {
    HS_AUTO_VALUE json_object *file = NULL;
    int r = path ? hs_toml_load(path, &file, err) : 0;
    if (!path || (r == -ENOENT && !must_exist))
        return hs_config_from_targets(NULL, NULL, ret, err);
    if (r < 0)
        return r;

    json_object *culprit;
    if (hs_keys_read(file_keys, file, NULL, &culprit, err) < 0)
        return hs_toml_blame(path, culprit, err);
    return hs_config_from_targets(path, hs_get(file, "target"), ret, err);
}

hs_target *hs_config_find(const hs_config *config, const char *name, bool *ret_has_suggestion,
                          hs_error *err) {
    hs_suggestion guess = {.typed = name};
    HS_FOREACH(entry, config->entries) {
        if (hs_text_is(entry->target->name, name))
            return entry->target;
        hs_suggest(&guess, entry->target->name);
    }
    if (ret_has_suggestion)
        *ret_has_suggestion = guess.best != NULL;
    HS_AUTO_FREE char *shown = hs_text_line(name);
    hs_error_say(err, -ENOENT, "unknown target '%.80s'%s", shown, guess.hint);
    return NULL;
}

void hs_config_free(hs_config *config) {
    if (!config)
        return;
    HS_FOREACH(entry, config->entries)
        hs_target_free(entry->target);
    arrfree(config->entries);
    free(config);
}
