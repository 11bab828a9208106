/* SPDX-License-Identifier: Apache-2.0 */
/* Serves the gateway's counts and the daemon's in Prometheus's text format. */
#include <inttypes.h>
#include <math.h>
#include <stdio.h>

#include "config.h"
#include "daemon/gateway/http/exchange.h"
#include "daemon/gateway/http/internal.h"
#include "protocol/base/containers.h"

typedef struct scrape {
    hs_exchange *exchange;
    uint64_t asked;
} scrape;

static void describe(FILE *out, const char *name, const char *type, const char *help) {
    (void)fprintf(out, "# HELP hairspring_%s %s.\n# TYPE hairspring_%s %s\n", name, help, name, type);
}

static void print_one(FILE *out, const char *name, const char *type, const char *help, uint64_t value) {
    describe(out, name, type, help);
    (void)fprintf(out, "hairspring_%s %" PRIu64 "\n", name, value);
}

static void print_daemon(FILE *out, json_object *status) {
    describe(out, "build_info", "gauge", "The version");
    (void)fputs("hairspring_build_info{version=\"" HS_VERSION "\"} 1\n", out);
    print_one(out, "start_time_seconds", "gauge", "When the daemon started",
              hs_get_u64(status, "started_at", 0) / 1000);
    print_one(out, "jobs_running", "gauge", "Jobs under way", hs_get_u64(status, "running", 0));
    print_one(out, "jobs_running_limit", "gauge", "Jobs that may run at once",
              hs_get_u64(status, "max_running", 0));
    print_one(out, "jobs_queued", "gauge", "Jobs that wait", hs_get_u64(status, "queued", 0));
    print_one(out, "trials_total", "counter", "Trials of the runs that have ended",
              hs_get_u64(status, "trials", 0));
    describe(out, "runs_total", "counter", "Runs that have ended");
    static const char *const states[] = {"passed", "failed", "inconclusive", "error", "cancelled"};
    for (size_t i = 0; i < HS_COUNT(states); i++)
        (void)fprintf(out, "hairspring_runs_total{state=\"%s\"} %" PRIu64 "\n", states[i],
                      hs_get_u64(hs_get(status, "ended"), states[i], 0));
}

static void print_durations(FILE *out, const hs_tally *tally) {
#define DURATION "hairspring_http_request_duration_seconds"
    describe(out, "http_request_duration_seconds", "histogram", "From a request's head to its reply's");
    uint64_t count = 0;
    for (size_t i = 0; i < HS_DURATION_BUCKETS; i++) {
        count += tally->durations[i];
        if (isfinite(hs_bucket_secs[i]))
            (void)fprintf(out, DURATION "_bucket{le=\"%g\"} %" PRIu64 "\n", hs_bucket_secs[i], count);
    }
    (void)fprintf(out, DURATION "_bucket{le=\"+Inf\"} %" PRIu64 "\n", count);
    (void)fprintf(out, DURATION "_sum %f\n" DURATION "_count %" PRIu64 "\n", tally->total_secs, count);
}

static void print_http(FILE *out, const hs_http *http) {
    print_one(out, "http_connections", "gauge", "Open connections", arrlenu(http->peers));
    print_one(out, "http_streams", "gauge", "Open streams", http->streams);
    describe(out, "http_requests_total", "counter", "Replies, by status");
    for (size_t status = 0; status < HS_COUNT(http->tally.replies); status++)
        if (http->tally.replies[status] > 0)
            (void)fprintf(out, "hairspring_http_requests_total{code=\"%zu\"} %" PRIu64 "\n", status,
                          http->tally.replies[status]);
    print_durations(out, &http->tally);
}

static void on_status(void *context, json_object *status, const hs_error *err) {
    HS_AUTO_FREE scrape *self = context;
    if (err) {
        hs_view_error error = hs_view_error_of(err);
        hs_exchange_fail(self->exchange, &error);
        return;
    }
    HS_AUTO_FREE char *text = NULL;
    size_t size = 0;
    FILE *out = hs_allocated(open_memstream(&text, &size));
    print_daemon(out, status);
    print_http(out, self->exchange->http);
    (void)fclose(out);
    hs_exchange_reply(self->exchange, 200, "text/plain; version=0.0.4; charset=utf-8", text, size);
}

static void on_gone(void *context) {
    HS_AUTO_FREE scrape *self = context;
    hs_upstream_abandon(hs_exchange_views(self->exchange)->upstream, self->asked);
}

void hs_metrics_serve(hs_exchange *exchange) {
    static const hs_upstream_events events = {on_status};
    if (!hs_exchange_require_get(exchange))
        return;
    scrape *self = HS_NEW(scrape);
    self->exchange = exchange;
    hs_exchange_hold(exchange, on_gone, self);
    hs_error err;
    if (hs_upstream_call(hs_exchange_views(exchange)->upstream, HS_METHOD_DAEMON_STATUS, NULL, &events, self,
                         &self->asked, &err) < 0)
        on_status(self, NULL, &err);
}
