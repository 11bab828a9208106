/* SPDX-License-Identifier: Apache-2.0 */
/* Random changes to mappings, before and after the first thread, checked against a model. Under `test`,
 * any page that a restore gets wrong makes a later trial fail. */
#include "check.h"

#include <fcntl.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/random.h>

#define PAGE 4096L
enum {
    PAGES = 48,
    FILE_PAGES = 4,
    UNMAPPED = -1
};

static struct {
    int prot;
    char value;
    char origin; /* what discarding it brings back */
    int shared;
} model[PAGES];
static char *area, file_bytes[FILE_PAGES];
static int file;
static sigjmp_buf escape;

static void on_fault(int number) {
    siglongjmp(escape, 1);
}

static long below(long n) {
    unsigned word;
    return getrandom(&word, sizeof word, 0) == sizeof word ? word % n : 0;
}

static int can_access(volatile char *byte, int writes) {
    if (sigsetjmp(escape, 1))
        return 0;
    char value = *byte;
    if (writes)
        *byte = value;
    return 1;
}

static void require(int condition, const char *what, long page) {
    if (condition)
        return;
    printf("page %ld: %s\n", page, what);
    exit(1);
}

static void verify(long page) {
    char *byte = area + page * PAGE;
    int prot = model[page].prot == UNMAPPED ? PROT_NONE : model[page].prot;
    require(can_access(byte, 0) == (prot != PROT_NONE), "read access", page);
    require(prot == PROT_NONE || *byte == model[page].value, "contents", page);
    require(below(2) || can_access(byte, 1) == !!(prot & PROT_WRITE), "write access", page);
}

static void map(long first, long count, int prot) {
    int from_file = count <= FILE_PAGES && below(3) == 0, shared = !from_file && below(40) == 0;
    int flags = MAP_FIXED | (shared ? MAP_SHARED : MAP_PRIVATE) | (from_file ? 0 : MAP_ANONYMOUS);
    require(mmap(area + first * PAGE, count * PAGE, prot, flags, from_file ? file : -1, 0) != MAP_FAILED,
            "mmap", first);
    for (long i = 0; i < count; i++) {
        model[first + i].prot = prot;
        model[first + i].value = model[first + i].origin = from_file ? file_bytes[i] : (char)0;
        model[first + i].shared = shared;
    }
}

static void change_page(long page, long operation, int prot) {
    char *byte = area + page * PAGE;
    if (model[page].prot == UNMAPPED)
        return;
    if (operation == 0) {
        require(munmap(byte, PAGE) == 0, "munmap", page);
        model[page].prot = UNMAPPED;
    } else if (operation == 1) {
        require(mprotect(byte, PAGE, prot) == 0, "mprotect", page);
        model[page].prot = prot;
    } else if (operation == 2 && !model[page].shared) {
        require(madvise(byte, PAGE, MADV_DONTNEED) == 0, "madvise", page);
        model[page].value = model[page].origin;
    } else if ((model[page].prot & PROT_WRITE) && operation == 3) {
        require(pread(file, byte, 1, 0) == 1, "pread", page);
        model[page].value = file_bytes[0];
    } else if (model[page].prot & PROT_WRITE) {
        *byte = model[page].value = (char)below(100);
    }
}

static void *churn(void *unused) {
    static const int prots[] = {PROT_NONE, PROT_READ, PROT_READ | PROT_WRITE, PROT_READ | PROT_WRITE};
    for (int step = 0; step < 40; step++) {
        long count = 1 + below(8), first = below(PAGES - count + 1), operation = below(8);
        int prot = prots[below(4)];
        if (operation >= 6)
            map(first, count, prot);
        for (long page = first; page < first + count && operation < 6; page++)
            change_page(page, operation, prot);
        verify(below(PAGES));
        verify(first);
    }
    return unused;
}

int main(void) {
    signal(SIGSEGV, on_fault);
    file = open("/bin/sh", O_RDONLY);
    for (long i = 0; i < FILE_PAGES; i++)
        CHECK(pread(file, &file_bytes[i], 1, i * PAGE) == 1);
    /* Far from where anything else would be put into its holes. */
    area = mmap((void *)0x300000000000, PAGES * PAGE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    churn(NULL);
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, churn, NULL) == 0 && pthread_join(thread, NULL) == 0);
    return passed();
}
