/* SPDX-License-Identifier: Apache-2.0 */
/* A race reported as the Rust Hairspring's SDKs report: on a private copy of standard error, with padded
 * numbers, from an exit hook or a signal handler, and under a tag for each process.
 * The argument is "fixed", or "abort" to die after the race. */
#define _GNU_SOURCE
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#define SEND(kind, format, ...)                                                                              \
    dprintf(copy, "HAIRSPRING_EVENT {\"v\":1,\"kind\":\"" kind "\",\"proc\":\"%s\"," format "}\n", tag,      \
            __VA_ARGS__)

static int copy, trues, falses;
static struct stat first;
static char tag[64];
static volatile int total;

static void announce(void) {
    SEND("hello",
         "\"sdk\":\"c\",\"sdk_version\":\"0.1.0\",\"catalog_hash\":\"%016x\",\"signal_handlers\":true", 7);
    SEND(
        "catalog",
        "\"id\":\"sum\",\"type\":\"always\",\"must_hit\":true,\"msg\":\"\",\"loc\":{\"file\":\"%s\",\"line\":%d}",
        __FILE__, __LINE__);
    SEND("catalog", "\"id\":\"%s\",\"type\":\"reachable\",\"must_hit\":true", "repair");
}

static void report(const char *reason, int status) {
    struct stat now;
    if (fstat(copy, &now) < 0 || now.st_dev != first.st_dev || now.st_ino != first.st_ino)
        return;
    char witness[200];
    snprintf(witness, sizeof witness, "{\"thread\":\"t#0\",\"ord\":%20d,\"vals\":[%d,0,0,0]}", 1, total);
    SEND(
        "assert",
        "\"id\":\"sum\",\"hits\":%20d,\"trues\":%20d,\"falses\":%20d,\"first_false\":%-197s,\"first_true\":%-197s",
        trues + falses, trues, falses, falses ? witness : "null", trues ? witness : "null");
    SEND("assert", "\"id\":\"repair\",\"hits\":0,\"trues\":0,\"falses\":0,\"first_true\":%-197s", "null");
    SEND("work", "\"ops\":%20d", 1);
    SEND("thread", "\"thread\":%-66s,\"evals\":%20d,\"tape_consumed\":0,\"key_stable\":true ", "\"t#0\"",
         trues + falses);
    SEND("end", "\"reason\":\"%s\",\"status\":%20d,\"sites\":2,\"evals\":%20d,\"dropped\":0,\"threads\":1",
         reason, status, trues + falses);
}

static void report_exit(void) {
    report("exit", 0);
}

static void report_signal(int number) {
    report("signal", number);
}

static void *add(void *unused) {
    int seen = total;
    total = seen + 1;
    return unused;
}

int main(int argc, char **argv) {
    const char *mode = argc > 1 ? argv[1] : "";
    copy = fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, 200);
    fstat(copy, &first);
    close(STDERR_FILENO);
    snprintf(tag, sizeof tag, "%s", getenv("HAIRSPRING_PROC"));
    announce();
    atexit(report_exit);
    signal(SIGABRT, report_signal);
    if (fork() == 0) {
        snprintf(tag + strlen(tag), sizeof tag - strlen(tag), ".f1");
        announce();
        return 0;
    }

    pthread_t other;
    pthread_create(&other, NULL, add, NULL);
    int is_fixed = strcmp(mode, "fixed") == 0;
    if (!is_fixed)
        add(NULL);
    pthread_join(other, NULL);
    if (is_fixed)
        add(NULL);
    wait(NULL);
    ++*(total == 2 ? &trues : &falses);
    if (falses && strcmp(mode, "abort") == 0)
        abort();
}
