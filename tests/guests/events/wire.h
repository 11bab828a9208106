/* SPDX-License-Identifier: Apache-2.0 */
/* Version 2 of docs/events.md, written out by hand, so that these tests do not depend on an SDK. */
#pragma once

#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define START "HAIRSPRING_EVENT {\"v\":2,\"kind\":"

#define SEND(format, ...)                                                                                    \
    do {                                                                                                     \
        int channel_ = open(getenv("HAIRSPRING_CHANNEL"), O_WRONLY | O_APPEND | O_CREAT, 0666);              \
        dprintf(channel_, START format "}\n", ##__VA_ARGS__);                                                \
        close(channel_);                                                                                     \
    } while (0)

#define CHECK(type, id, ok)                                                                                  \
    SEND("\"assert\",\"id\":\"%s\",\"type\":\"" type "\",\"ok\":%s,\"loc\":{\"file\":\"%s\",\"line\":%d}",   \
         id, (ok) ? "true" : "false", __FILE__, __LINE__)

#define ASK(format, ...)                                                                                     \
    ({                                                                                                       \
        char reply_[32] = "";                                                                                \
        int choices_ = open(getenv("HAIRSPRING_CHOICES"), O_RDWR);                                           \
        dprintf(choices_, START format "}\n", __VA_ARGS__);                                                  \
        if (read(choices_, reply_, sizeof reply_ - 1) <= 0)                                                  \
            exit(99);                                                                                        \
        close(choices_);                                                                                     \
        strtoul(reply_, NULL, 10);                                                                           \
    })

#define CHOOSE(id, n) ASK("\"choose\",\"id\":\"%s\",\"n\":%u", id, n)
#define BUGGIFY(id, key) ASK("\"buggify\",\"id\":\"%s\",\"key\":%d,\"msg\":\"message %d\"", id, key, key)
