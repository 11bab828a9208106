/* SPDX-License-Identifier: Apache-2.0 */
/* A race in a program whose every word, from its output to its source lines, is markup or an escape code. */
#include "events/wire.h"
#include "races/race.h"

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static int seats = 1;

static void *book(void *unused) {
    pthread_mutex_lock(&lock); /* <blink>source</blink> */
    int seen = seats;
    pthread_mutex_unlock(&lock); /* <blink>source</blink> */
    pthread_mutex_lock(&lock);   /* <blink>source</blink> */
    seats -= seen > 0;
    pthread_mutex_unlock(&lock);
    return unused;
}

int main(void) {
    run_both(book, book);
    puts("</pre><script>alert('out')</script><img src=x onerror=alert(1)> &amp; [a](javascript:alert(2))");
    fputs("\033[31mred\033]8;;x\a\033[2J\rback\xe2\x80\xaeturned\xe2\x80\xac \xff end\n", stderr);
    (void)fflush(NULL);
    SEND("\"event\",\"name\":\"%s\"", "<blink>event</blink>");
    CHECK("always", "<blink>property</blink>\\\" onfocus=\\\"alert(3)", seats >= 0);
    return 0;
}
