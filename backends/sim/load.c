/* SPDX-License-Identifier: Apache-2.0 */
/* Opens a shared object, and refuses a model that could not be explored. */
#include "backends/sim/load.h"

#include <dlfcn.h>
#include <inttypes.h>

#include "backends/sim/parameters.h"
#include "protocol/base/text.h"

enum {
    INITIAL_STATES_MAX = 1 << 16
};

size_t hs_model_property_count(const hs_model *model) {
    size_t count = 0;
    while (count < HS_PROPERTIES_MAX && (model->properties[count].name || model->properties[count].holds))
        count++;
    return count;
}

static int check_properties(const hs_model *model, hs_error *err) {
    size_t count = hs_model_property_count(model);
    if (count == 0)
        return hs_error_say(err, -EINVAL,
                            "hairspring_model.properties is empty, so nothing would be checked");
    for (size_t i = 0; i < count; i++) {
        const hs_property *property = &model->properties[i];
        if (!property->name || !*property->name)
            return hs_error_say(err, -EINVAL, "hairspring_model.properties[%zu] has no name", i);
        if (!property->holds)
            return hs_error_say(err, -EINVAL, "hairspring_model.properties[%zu].holds is NULL", i);
        if ((unsigned)property->kind > HS_EVENTUALLY)
            return hs_error_say(err, -EINVAL, "hairspring_model.properties[%zu] has an unknown kind", i);
        for (size_t j = 0; j < i; j++)
            if (hs_text_is(property->name, model->properties[j].name))
                return hs_error_say(err, -EINVAL, "two properties are named \"%s\"", property->name);
    }
    return 0;
}

static int check_parameters(const hs_model *model, hs_error *err) {
    for (size_t i = 0; i < HS_PARAMETERS_MAX && model->parameters[i].name; i++) {
        const hs_parameter *parameter = &model->parameters[i];
        if (!parameter->value)
            return hs_error_say(err, -EINVAL, "hairspring_model.parameters[%zu].value is NULL", i);
        if (*parameter->value < parameter->min || *parameter->value > parameter->max)
            return hs_error_say(err, -EINVAL, "parameter %s is %" PRId64 ", outside %" PRId64 "..%" PRId64,
                                parameter->name, *parameter->value, parameter->min, parameter->max);
    }
    return 0;
}

static int check_fields(const hs_model *model, hs_error *err) {
    if (model->state_size == 0 || model->state_size > HS_STATE_BYTES_MAX)
        return hs_error_say(err, -EINVAL, "hairspring_model.state_size is %zu; it must be from 1 to %d",
                            model->state_size, HS_STATE_BYTES_MAX);
    if (model->initial_count > INITIAL_STATES_MAX)
        return hs_error_say(err, -EINVAL, "hairspring_model.initial_count is over %d", INITIAL_STATES_MAX);
    if (model->initial_count > 1 && !model->init)
        return hs_error_say(err, -EINVAL, "hairspring_model.init is NULL, but initial_count needs it");
    if (!model->actions)
        return hs_error_say(err, -EINVAL, "hairspring_model.actions is NULL");
    if (!model->apply && !model->try_apply)
        return hs_error_say(err, -EINVAL, "hairspring_model.apply is NULL");
    if (model->apply && model->try_apply)
        return hs_error_say(err, -EINVAL, "hairspring_model sets both apply and try_apply; keep one");
    if (model->free && !model->clone)
        return hs_error_say(err, -EINVAL, "hairspring_model.clone is NULL, but free needs it");
    if (model->clone && !model->hash)
        return hs_error_say(err, -EINVAL, "hairspring_model.hash is NULL, but clone needs it");
    return check_properties(model, err);
}

int hs_model_load(const char *path, const hs_pair *params, hs_model *ret, hs_error *err) {
    void *library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    if (!library) {
        const char *reason = dlerror();
        return hs_error_say(err, -ENOEXEC, "cannot be loaded: %s", reason);
    }
    const hs_model *declared = dlsym(library, "hairspring_model");
    if (!declared && dlsym(library, "hairspring_scenario"))
        return hs_error_say(err, -ENOEXEC,
                            "it is a scenario, which has no states or actors; use `check` or `test`");
    if (!declared)
        return hs_error_say(err, -ENOEXEC,
                            "the symbol hairspring_model is missing; include <hairspring/model.h> and define "
                            "`const hs_model hairspring_model`");
    if (declared->version != HS_MODEL_VERSION)
        return hs_error_say(err, -ENOEXEC,
                            "hairspring_model.version is %" PRIu32 ", and this Hairspring reads version %d; "
                            "set it to HS_MODEL_VERSION and rebuild",
                            declared->version, HS_MODEL_VERSION);

    hs_model model = *declared;
    int r = check_parameters(&model, err) ?: hs_parameters_set(&model, params, err);
    if (r < 0)
        return r;
    const char *objection = model.configure ? model.configure(&model) : NULL;
    if (objection)
        return hs_error_say(err, -EINVAL, "configure refused: %s", objection);
    r = check_fields(&model, err);
    if (r < 0)
        return r;
    model.initial_count = HS_MAX(model.initial_count, 1);
    *ret = model;
    return 0;
}
