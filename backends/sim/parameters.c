/* SPDX-License-Identifier: Apache-2.0 */
/* Reads a value as one of the parameter's names or as a number, and says what would have fitted. */
#include "backends/sim/parameters.h"

#include <inttypes.h>

#include "protocol/base/containers.h"
#include "protocol/base/text.h"

static size_t count_parameters(const hs_model *model) {
    size_t count = 0;
    while (count < HS_PARAMETERS_MAX && model->parameters[count].name)
        count++;
    return count;
}

static size_t count_names(const hs_parameter *parameter) {
    return parameter->value_names ? (size_t)(parameter->max - parameter->min) + 1 : 0;
}

static char *describe_range(const hs_parameter *parameter) {
    if (!parameter->value_names)
        return hs_format("%" PRId64 "..%" PRId64, parameter->min, parameter->max);
    HS_AUTO_ARRAY char **names = NULL;
    for (size_t i = 0; i < count_names(parameter); i++)
        arrput(names, (char *)parameter->value_names[i]);
    return hs_text_join(names, "|");
}

static bool read_value(const hs_parameter *parameter, const char *text, int64_t *ret) {
    for (size_t i = 0; i < count_names(parameter); i++) {
        *ret = parameter->min + (int64_t)i;
        if (hs_text_is(text, parameter->value_names[i]))
            return true;
    }
    bool is_negative = *text == '-';
    uint64_t size;
    return hs_text_to_u64(text + is_negative, 10, &size) == 0 &&
           !__builtin_mul_overflow(size, is_negative ? -1 : 1, ret) && *ret >= parameter->min &&
           *ret <= parameter->max;
}

static int set_one(const hs_parameter *parameter, const char *text, hs_error *err) {
    int64_t value;
    if (read_value(parameter, text, &value)) {
        *parameter->value = value;
        return 0;
    }
    HS_AUTO_FREE char *range = describe_range(parameter);
    return hs_error_say(err, -EINVAL, "parameter %s cannot be '%.80s'; give %s=%s", parameter->name, text,
                        parameter->name, range);
}

static int refuse_name(const hs_model *model, const char *name, hs_error *err) {
    HS_AUTO_TEXTS char **known = NULL;
    for (size_t i = 0; i < count_parameters(model); i++) {
        HS_AUTO_FREE char *range = describe_range(&model->parameters[i]);
        arrput(known, hs_format("%s=%s", model->parameters[i].name, range));
    }
    HS_AUTO_FREE char *list = hs_text_join(known, ", ");
    return hs_error_say(err, -EINVAL, "there is no parameter '%.80s'; it has %s", name,
                        known ? list : "none");
}

int hs_parameters_set(const hs_model *model, const hs_pair *params, hs_error *err) {
    size_t count = count_parameters(model);
    HS_FOREACH(pair, params) {
        size_t i = 0;
        while (i < count && !hs_text_is(model->parameters[i].name, pair->name))
            i++;
        int r = i < count ? set_one(&model->parameters[i], pair->value, err)
                          : refuse_name(model, pair->name, err);
        if (r < 0)
            return r;
    }
    return 0;
}

json_object *hs_parameters_to_value(const hs_model *model) {
    json_object *values = hs_new_object();
    for (size_t i = 0; i < count_parameters(model); i++) {
        const hs_parameter *parameter = &model->parameters[i];
        uint64_t place = (uint64_t)*parameter->value - (uint64_t)parameter->min;
        if (place < count_names(parameter))
            hs_set_text(values, parameter->name, parameter->value_names[place]);
        else
            hs_set_format(values, parameter->name, "%" PRId64, *parameter->value);
    }
    return values;
}
