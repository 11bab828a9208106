// SPDX-License-Identifier: Apache-2.0
/* TCP and UDP on loopback. */
#include "internet.h"

#include <ifaddrs.h>
#include <net/if.h>
#include <netdb.h>

static void connecting(void) {
    int listener = bound(SOCK_STREAM | SOCK_NONBLOCK), fd = socket(AF_INET, SOCK_STREAM | SOCK_NONBLOCK, 0);
    char byte;
    SHOW(events(fd));
    SHOW(read(fd, &byte, 1));
    SHOW(write(fd, "x", 1));
    SHOW(bind(fd, PLACE, sizeof place));
    SHOW(bind(fd, BAD_POINTER, sizeof place));
    SHOW(accept(listener, NULL, NULL));
    SHOW(connect(socket(AF_INET, SOCK_STREAM, 0), PLACE, sizeof place));
    SHOW(connect(fd, PLACE, sizeof place));
    SHOW(settled(fd));
    SHOW(option(fd, SOL_SOCKET, SO_ERROR));

    fd = socket(AF_INET, SOCK_STREAM | SOCK_NONBLOCK, 0);
    SHOW(listen(listener, 5));
    SHOW(accept(listener, NULL, NULL));
    SHOW(connect(fd, PLACE, sizeof place));
    SHOW(settled(fd));
    SHOW(events(listener));
    SHOW(connect(fd, PLACE, sizeof place));
    SHOW(connect(fd, PLACE, sizeof place));
    struct sockaddr_in own, seen;
    CHECK(accept(listener, (struct sockaddr *)&seen, &place_size) >= 0);
    CHECK(getsockname(fd, (struct sockaddr *)&own, &place_size) == 0 && memcmp(&own, &seen, sizeof own) == 0);
    SHOW(setsockopt(fd, SOL_TCP, TCP_NODELAY, &(int){7}, sizeof(int)));
    SHOW(option(fd, SOL_TCP, TCP_NODELAY));
    SHOW(option(listener, SOL_SOCKET, SO_ACCEPTCONN));
    SHOW(option(STDIN_FILENO, SOL_SOCKET, SO_TYPE));
}

static void writing_much_to_no_one(void) {
    static char bytes[16 << 20];
    int client, server;
    pair(&client, &server);
    close(server);
    SHOW(settled(client));
    CHECK(write(client, bytes, sizeof bytes) < (long)sizeof bytes);
    CHECK_FAILS(write(client, bytes, 1), EPIPE);
}

static void closing(void) {
    int client, server;
    char bytes[8];
    pair(&client, &server);
    SHOW(setsockopt(server, SOL_SOCKET, SO_RCVTIMEO, &(struct timeval){0, 5000}, sizeof(struct timeval)));
    SHOW(read(server, bytes, 1));
    SHOW(write(client, "abc", 3));
    SHOW(shutdown(client, SHUT_WR));
    SHOW(settled(server));
    SHOW(recv(server, bytes, 2, MSG_PEEK));
    SHOW(recv(server, bytes, sizeof bytes, MSG_WAITALL));
    SHOW(write(client, "x", 1));
    close(client);
    SHOW(write(server, "x", 1));
    SHOW(settled(server));
    SHOW(read(server, bytes, 1));
    SHOW(write(server, "x", 1));

    pair(&client, &server);
    SHOW(write(client, "abc", 3));
    SHOW(settled(server));
    close(server);
    SHOW(settled(client));
    SHOW(read(client, bytes, 1));
    SHOW(read(client, bytes, 1));
    SHOW(shutdown(client, SHUT_RDWR));

    pair(&client, &server);
    CHECK(carries_much(server, client));
}

static void datagrams(void) {
    int server = bound(SOCK_DGRAM), client = socket(AF_INET, SOCK_DGRAM, 0);
    char bytes[8];
    SHOW(write(client, "x", 1));
    SHOW(sendto(client, "first", 5, 0, PLACE, sizeof place));
    SHOW(connect(client, PLACE, sizeof place));
    SHOW(write(client, "", 0));
    SHOW(settled(server));
    SHOW(unread(server));
    SHOW(recv(server, bytes, 2, MSG_TRUNC));
    SHOW(recvfrom(server, bytes, sizeof bytes, 0, PLACE, &place_size));
    SHOW(sendto(server, "back", 4, 0, PLACE, sizeof place));
    CHECK(reads(client, "back"));
    close(server);
    SHOW(write(client, "x", 1));
    SHOW(settled(client));
    SHOW(read(client, bytes, 1));
}

static void names(void) {
    struct addrinfo *found;
    struct ifaddrs *list;
    CHECK(getaddrinfo("localhost", "80", &(struct addrinfo){.ai_family = AF_INET}, &found) == 0);
    CHECK(getifaddrs(&list) == 0);
    int loopbacks = 0;
    for (; list; list = list->ifa_next)
        loopbacks += list->ifa_flags & IFF_LOOPBACK && list->ifa_addr && list->ifa_addr->sa_family == AF_INET;
    CHECK(loopbacks > 0);
    SHOW(if_nametoindex("lo"));
}

static void unsent_while_the_receiver_is_full(void) {
    static char bytes[1 << 20];
    int client, server;
    pair(&client, &server);
    CHECK(unsent(client) == 0);
    while (send(client, bytes, sizeof bytes, MSG_DONTWAIT) > 0)
        continue;
    CHECK(unsent(client) > 0 && unsent(server) == 0);
    close(client);
    close(server);
}

int main(void) {
    signal(SIGPIPE, SIG_IGN);
    connecting();
    closing();
    writing_much_to_no_one();
    unsent_while_the_receiver_is_full();
    datagrams();
    names();
    return passed();
}
