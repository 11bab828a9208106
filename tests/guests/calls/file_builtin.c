/* SPDX-License-Identifier: Apache-2.0 */
/* What programs read in /dev, /proc, /sys and /etc. */
#include "check.h"

#include <fcntl.h>
#include <glob.h>
#include <limits.h>
#include <netdb.h>
#include <pthread.h>
#include <pwd.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>

static char text[1 << 16];

static const char *contents(const char *path) {
    FILE *file = fopen(path, "r");
    text[file ? fread(text, 1, sizeof text - 1, file) : 0] = '\0';
    if (file)
        fclose(file);
    return text;
}

static const char *target(const char *path) {
    ssize_t length = readlink(path, text, sizeof text - 1);
    text[length < 0 ? 0 : length] = '\0';
    return text;
}

static size_t matches(const char *pattern) {
    glob_t found;
    return glob(pattern, 0, NULL, &found) == 0 ? found.gl_pathc : 0;
}

static void devices(void) {
    struct stat status;
    long a = 1, b = 1;
    int null = open("/dev/null", O_RDWR | O_CREAT | O_TRUNC, 0644), random = open("/dev/urandom", O_RDONLY);
    CHECK(write(null, "abc", 3) == 3 && read(null, &a, 1) == 0 && read(STDIN_FILENO, &a, 1) == 0);
    CHECK(fstat(null, &status) == 0 && S_ISCHR(status.st_mode) && status.st_rdev == makedev(1, 3));
    CHECK(read(open("/dev/zero", O_RDONLY), &a, sizeof a) == sizeof a && a == 0);
    CHECK(read(random, &a, sizeof a) == sizeof a && read(random, &b, sizeof b) == sizeof b && a != b);
    CHECK_FAILS(write(open("/dev/full", O_WRONLY), "x", 1), ENOSPC);
    CHECK(stat("/dev/stdout", &status) == 0 && S_ISFIFO(status.st_mode) && !isatty(STDOUT_FILENO));
    CHECK(access("/tmp", W_OK) == 0 && access("/var/tmp", W_OK) == 0 && access("/dev/shm", W_OK) == 0);
    CHECK(access(getenv("HOME"), W_OK) == 0);
}

static void descriptors(void) {
    CHECK(dup2(creat("shown", 0644), 30) == 30 && write(30, "again", 5) == 5);
    CHECK(strcmp(target("/proc/self/fd/30"), realpath("shown", NULL)) == 0);
    CHECK(unlink("shown") == 0 && strstr(target("/proc/self/fd/30"), "/shown (deleted)"));
    CHECK(strcmp(contents("/dev/fd/30"), "again") == 0);
    CHECK(matches("/proc/self/fd/3?") == 1 && close(30) == 0 && matches("/proc/self/fd/3?") == 0);
    CHECK(strncmp(target("/proc/self/fd/1"), "pipe:[", 6) == 0);
}

static void process(const char *program) {
    CHECK(atoi(target("/proc/self")) == getpid() && atoi(contents("/proc/thread-self/stat")) == gettid());
    CHECK(strcmp(target("/proc/self/exe"), realpath(program, NULL)) == 0);
    CHECK(strcmp(target("/proc/self/cwd"), getcwd(NULL, 0)) == 0);
    CHECK(strcmp(contents("/proc/self/cmdline"), program) == 0);
    CHECK(strcmp(contents("/proc/self/comm"), "file_builtin\n") == 0);
    CHECK(strstr(contents("/proc/self/status"), "Threads:\t1\n") && matches("/proc/self/task/*") == 1);
    CHECK(strcmp(contents("/proc/self/environ"), environ[0]) == 0);
    int fields = 0;
    for (const char *at = contents("/proc/self/stat"); at; at = strchr(at + 1, ' '))
        fields++;
    CHECK(fields == 52);

    pthread_attr_t attributes;
    void *stack;
    size_t size;
    CHECK(pthread_getattr_np(pthread_self(), &attributes) == 0);
    CHECK(pthread_attr_getstack(&attributes, &stack, &size) == 0 &&
          (size_t)((char *)&size - (char *)stack) < size);
}

static void thread_names(void) {
    int fd = open("/proc/thread-self/comm", O_WRONLY);
    CHECK(write(fd, "a name that is too long", 23) == 23);
    CHECK(pthread_getname_np(pthread_self(), text, sizeof text) == 0 && strcmp(text, "a name that is ") == 0);
}

static void machine(void) {
    struct addrinfo *found;
    CHECK(sysconf(_SC_NPROCESSORS_CONF) >= 1 && strstr(contents("/proc/cpuinfo"), "processor\t: 0\n"));
    CHECK(strncmp(contents("/proc/meminfo"), "MemTotal:", 9) == 0);
    CHECK(strncmp(contents("/proc/stat"), "cpu  ", 5) == 0);
    CHECK(strlen(contents("/proc/sys/kernel/random/uuid")) == 37);
    CHECK(strcmp(getpwuid(0)->pw_name, "root") == 0);
    CHECK(getaddrinfo("localhost", NULL, &(struct addrinfo){.ai_family = AF_INET}, &found) == 0);
}

int main(int argc, char **argv) {
    devices();
    descriptors();
    process(argv[0]);
    thread_names();
    machine();
    return passed();
}
