/* SPDX-License-Identifier: Apache-2.0 */
/* The course of a run: one delivery a round, with the faults around it. */
#include <inttypes.h>

#include "backends/dapr/app.h"
#include "backends/dapr/sidecar.h"
#include "backends/dapr/trace.h"
#include "protocol/base/clock.h"
#include "protocol/base/containers.h"
#include "protocol/base/json_text.h"
#include "protocol/base/text.h"
#include "protocol/sdk/c/hairspring.h"

enum {
    POLL_MS = 20,
    EXIT_GRACE_MS = 100,
};

typedef enum outcome {
    SUCCESS,
    RETRY,
    DROP,
} outcome;

static int check_alive(int code, const char *when, hs_error *err) {
    HS_AUTO_FREE char *ending = hs_dapr_app_ending();
    return ending ? hs_error_say(err, code, "the app %s %s", ending, when) : 0;
}

static int start_app(hs_dapr_sidecar *sidecar, hs_error *err) {
    const hs_dapr_launch *launch = &sidecar->scenario.app;
    int r = hs_dapr_app_start(launch, sidecar->app_port, sidecar->port, err);
    if (r < 0)
        return r;
    sidecar->is_app_killed = false;
    uint64_t now = hs_clock_monotonic_ms(), deadline = now + launch->startup_timeout_secs * 1000;
    for (;;) {
        HS_DAPR_AUTO_ANSWER hs_dapr_answer answer =
            hs_dapr_http_ask(sidecar->http, sidecar->app_port, "/dapr/subscribe", NULL, deadline - now);
        if (answer.status == 200 || answer.status == 404) {
            hs_dapr_trace(sidecar->crashes > 0 ? "the app has started again" : "the app has started");
            return hs_dapr_broker_subscribe(&sidecar->broker, answer.status == 200 ? answer.body : "", err);
        }
        hs_dapr_http_serve(sidecar->http, POLL_MS);
        /* An app that cannot start even with no fault has not been tested. */
        int code = sidecar->faults.fired ? HS_DAPR_VIOLATION : -ECHILD;
        if ((r = check_alive(code, "before it answered GET /dapr/subscribe", err)) < 0)
            return r;
        now = hs_clock_monotonic_ms();
        if (now >= deadline) {
            HS_AUTO_FREE char *last = answer.status ? hs_format("it gave status %ld", answer.status) : NULL;
            return hs_error_say(
                err, code,
                "the app did not answer GET /dapr/subscribe on 127.0.0.1:$APP_PORT within %" PRIu64 " s: %s",
                launch->startup_timeout_secs, last ?: answer.trouble);
        }
    }
}

static hs_dapr_answer ask_app(hs_dapr_sidecar *sidecar, const char *path, const char *event) {
    hs_dapr_answer answer = hs_dapr_http_ask(sidecar->http, sidecar->app_port, path, event,
                                             sidecar->scenario.limits.delivery_timeout_secs * 1000);
    /* A dying process closes its sockets before it can be seen to have ended. */
    if (!answer.status && !sidecar->is_app_killed)
        hs_dapr_http_serve(sidecar->http, EXIT_GRACE_MS);
    return answer;
}

/* *ret_words, which the caller frees, goes after "the app". */
static outcome judge(const hs_dapr_answer *answer, char **ret_words) {
    if (answer->status / 100 != 2) {
        *ret_words = answer->status ? hs_format("replied with status %ld", answer->status)
                                    : hs_format("gave no reply (%s)", answer->trouble);
        return answer->status == 404 ? DROP : RETRY;
    }
    HS_AUTO_VALUE json_object *body = NULL;
    (void)hs_json_parse(answer->body, strlen(answer->body), &body, &(hs_error){0});
    const char *status = hs_value_text(hs_dapr_field(body, "status"));
    status = status && *status ? status : "SUCCESS";
    *ret_words = hs_format("replied %.40s", status);
    return hs_text_is(status, "SUCCESS") ? SUCCESS : hs_text_is(status, "DROP") ? DROP : RETRY;
}

static const char *dead_letter_topic(json_object *subscription) {
    return hs_get_text(subscription, "deadLetterTopic", "");
}

/* Takes the message if the subscription has a topic for it. Dapr leaves the CloudEvent as it is. */
static bool send_to_dead_letters(hs_dapr_sidecar *sidecar, json_object *subscription,
                                 hs_dapr_message **message) {
    const char *topic = dead_letter_topic(subscription);
    if (!*topic)
        return false;
    hs_dapr_message *letter = HS_TAKE(*message);
    hs_dapr_trace("%s goes to the dead letter topic %s", letter->name, topic);
    free(letter->topic);
    letter->topic = hs_strdup(topic);
    letter->is_from_scenario = letter->is_duplicate = false;
    letter->deliveries = letter->failures = 0;
    arrput(sidecar->broker.pending, letter);
    return true;
}

/* Takes the message if it is to be delivered again. */
static int settle(hs_dapr_sidecar *sidecar, json_object *subscription, const hs_dapr_answer *answer,
                  hs_dapr_message **slot, hs_error *err) {
    hs_dapr_message *message = *slot;
    HS_AUTO_FREE char *words = NULL;
    outcome result = judge(answer, &words);
    hs_dapr_trace("%s: the app %s", message->name, words);
    if (answer->status == 404)
        hs_dapr_sometimes("the app serves each route that it subscribes with", false);
    if (result == SUCCESS) {
        sidecar->has_accepted = true;
        if (!message->is_duplicate &&
            hs_dapr_fault_fires(&sidecar->faults, HS_DAPR_DUPLICATE, message->number,
                                "the acknowledgement of %s is lost, so it is delivered again",
                                message->name)) {
            message->is_duplicate = true;
            message->failures = 0;
            arrput(sidecar->broker.duplicates, HS_TAKE(*slot));
        }
        return 0;
    }
    if (result == RETRY && ++message->failures < sidecar->scenario.limits.max_attempts) {
        arrput(sidecar->broker.pending, HS_TAKE(*slot));
        return 0;
    }
    if (send_to_dead_letters(sidecar, subscription, slot))
        return 0;
    if (result == RETRY && !message->is_duplicate)
        return hs_error_say(err, HS_DAPR_VIOLATION,
                            "%s was never processed: on attempt %" PRIu64 " the app %s", message->name,
                            message->failures, words);
    hs_dapr_warn("%s is dropped: the app %s", message->name, words);
    return 0;
}

static int deliver(hs_dapr_sidecar *sidecar, json_object *subscription, hs_dapr_message **slot,
                   hs_error *err) {
    hs_dapr_message *message = *slot;
    const char *route = hs_dapr_route_of(subscription);
    if (message->deliveries++ == 0)
        hs_dapr_trace("%s delivered to %s", message->name, route);
    else
        hs_dapr_trace("%s delivered again%s", message->name,
                      message->crashes_seen < sidecar->crashes ? " after a crash" : "");
    message->crashes_seen = sidecar->crashes;
    hs_work(1);

    sidecar->in_hand = message;
    sidecar->is_last_chance =
        message->failures + 1 >= sidecar->scenario.limits.max_attempts && !*dead_letter_topic(subscription);
    HS_DAPR_AUTO_ANSWER hs_dapr_answer answer = ask_app(sidecar, route, message->event);
    sidecar->in_hand = NULL;
    if (sidecar->is_app_killed) {
        arrput(sidecar->broker.pending, HS_TAKE(*slot));
        return start_app(sidecar, err);
    }
    HS_AUTO_FREE char *when = hs_format("at the delivery of %s", message->name);
    int r = check_alive(HS_DAPR_VIOLATION, when, err) ?: settle(sidecar, subscription, &answer, slot, err);
    if (r < 0 || !hs_dapr_fault_fires(&sidecar->faults, HS_DAPR_CRASH_APP, message->number,
                                      "the app crashes after it has handled %s", message->name))
        return r;
    hs_dapr_crash(sidecar);
    return start_app(sidecar, err);
}

static hs_dapr_message *take_next(hs_dapr_sidecar *sidecar) {
    hs_dapr_broker *broker = &sidecar->broker;
    size_t waiting = arrlenu(broker->pending);
    hs_dapr_message *message = arrlenu(broker->duplicates) > 0 ? broker->duplicates[0] : NULL;
    if (message &&
        (waiting == 0 || hs_dapr_duplicate_goes_first(&sidecar->faults, message->number, message->name))) {
        arrdel(broker->duplicates, 0);
        return message;
    }
    HS_ASSERT(waiting > 0);
    size_t index =
        hs_dapr_pick_message(&sidecar->faults, waiting, broker->pending[0]->number, broker->pending[0]->name);
    message = broker->pending[index];
    arrdel(broker->pending, index);
    return message;
}

/* What the app publishes to a topic that it does not read is for other services. */
static void clear_outgoing(hs_dapr_broker *broker) {
    size_t kept = 0;
    HS_FOREACH(message, broker->pending) {
        if ((*message)->is_from_scenario || hs_dapr_subscription_for(broker, *message))
            broker->pending[kept++] = *message;
        else
            hs_dapr_message_free(*message);
    }
    arrsetlen(broker->pending, kept);
}

static int play_round(hs_dapr_sidecar *sidecar, hs_error *err) {
    HS_CLEANUP(hs_dapr_message_freep) hs_dapr_message *message = take_next(sidecar);
    json_object *subscription = hs_dapr_subscription_for(&sidecar->broker, message);
    if (!subscription)
        return hs_error_say(err, HS_DAPR_VIOLATION, "the app has no subscription to the topic %s of %s",
                            message->topic, message->pubsub);
    if (message->expires_ms && message->expires_ms <= hs_clock_monotonic_ms()) {
        hs_dapr_trace("%s has expired", message->name);
        (void)send_to_dead_letters(sidecar, subscription, &message);
        return 0;
    }
    if (!hs_dapr_fault_fires(&sidecar->faults, HS_DAPR_DROP, message->number,
                             "a delivery of %s is lost, so it goes to the back of the queue", message->name))
        return deliver(sidecar, subscription, &message, err);
    arrput(sidecar->broker.pending, HS_TAKE(message));
    return 0;
}

static int run_check(hs_dapr_sidecar *sidecar, hs_error *err) {
    sidecar->faults.is_over = true; /* the check must be able to read the state */
    if (!sidecar->has_accepted) {
        hs_dapr_warn("the app accepted no message, so little was tested");
        hs_dapr_sometimes("the app accepts a message", false);
    }
    hs_dapr_trace("the app's check begins");
    HS_DAPR_AUTO_ANSWER hs_dapr_answer answer = ask_app(sidecar, "/hairspring/check", NULL);
    if (answer.status == 404) {
        hs_dapr_warn("the app has no GET /hairspring/check, so nothing but its replies was checked");
        hs_dapr_sometimes("the app has a check", false);
    }
    if (answer.status == 200 || answer.status == 404)
        return 0;
    if (!answer.status)
        return check_alive(HS_DAPR_VIOLATION, "at its check", err)
                   ?: hs_error_say(err, HS_DAPR_VIOLATION, "the app's check gave no reply (%s)",
                                   answer.trouble);
    const char *reason = answer.body + strspn(answer.body, " \t\r\n");
    return *reason ? hs_error_say(err, HS_DAPR_VIOLATION, "%s", reason)
                   : hs_error_say(err, HS_DAPR_VIOLATION, "the app's check gave status %ld", answer.status);
}

int hs_dapr_run(hs_dapr_sidecar *sidecar, hs_error *err) {
    hs_dapr_publish_scenario(sidecar);
    int r = start_app(sidecar, err);
    if (r == 0)
        hs_ready();
    for (uint64_t round = 0; r == 0; round++) {
        clear_outgoing(&sidecar->broker);
        size_t waiting = arrlenu(sidecar->broker.pending) + arrlenu(sidecar->broker.duplicates);
        if (waiting == 0)
            return run_check(sidecar, err);
        if (round == sidecar->scenario.limits.max_rounds)
            return hs_error_say(err, -ELOOP,
                                "%zu message%s still waiting after %" PRIu64
                                " rounds; raise 'limits.max_rounds', "
                                "or lower the faults",
                                waiting, waiting == 1 ? " is" : "s are", round);
        r = play_round(sidecar, err);
    }
    return r;
}
