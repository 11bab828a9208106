/* SPDX-License-Identifier: Apache-2.0 */
/* getsockopt and setsockopt. An option that is not listed here leaves the trial unrated. */
#include "backends/process/native/io/options.h"

#include <netinet/tcp.h>

#include "backends/process/native/io/tcp.h"
#include "backends/process/native/kernel/calls.h"
#include "backends/process/native/kernel/clock.h"
#include "backends/process/native/kernel/ending.h"
#include "backends/process/native/memory/guest.h"

/* Linux's defaults. It doubles what a program asks for. */
enum {
    BUFFER_BYTES = 212992,
    RECEIVE_BUFFER_BYTES_MIN = 2304,
    TCP_SEND_BUFFER_BYTES = 2626560,
    TCP_RECEIVE_BUFFER_BYTES = 131072,
    LOOPBACK_SEGMENT_BYTES = 65483,
};

typedef struct row {
    int level;
    int name;
    int initial;
    bool is_flag;
    int least;
    int most; /* 0 if any value is taken */
} row;

#define FLAG(level, name)                                                                                    \
    { level, name, .is_flag = true }

static const row rows[] = {
    [HS_OPTION_SEND_BUFFER] = {SOL_SOCKET, SO_SNDBUF, BUFFER_BYTES},
    [HS_OPTION_RECEIVE_BUFFER] = {SOL_SOCKET, SO_RCVBUF, BUFFER_BYTES},
    [HS_OPTION_REUSE_ADDRESS] = FLAG(SOL_SOCKET, SO_REUSEADDR),
    [HS_OPTION_REUSE_PORT] = FLAG(SOL_SOCKET, SO_REUSEPORT),
    [HS_OPTION_PASS_CREDENTIALS] = FLAG(SOL_SOCKET, SO_PASSCRED),
    [HS_OPTION_V6_ONLY] = FLAG(SOL_IPV6, IPV6_V6ONLY),
    [HS_OPTION_KEEP_ALIVE] = FLAG(SOL_SOCKET, SO_KEEPALIVE),
    [HS_OPTION_KEEP_IDLE] = {SOL_TCP, TCP_KEEPIDLE, 7200, .least = 1, .most = INT16_MAX},
    [HS_OPTION_KEEP_INTERVAL] = {SOL_TCP, TCP_KEEPINTVL, 75, .least = 1, .most = INT16_MAX},
    [HS_OPTION_KEEP_COUNT] = {SOL_TCP, TCP_KEEPCNT, 9, .least = 1, .most = INT8_MAX},
    [HS_OPTION_SYN_COUNT] = {SOL_TCP, TCP_SYNCNT, 6, .least = 1, .most = INT8_MAX},
    [HS_OPTION_USER_TIMEOUT] = {SOL_TCP, TCP_USER_TIMEOUT, .most = INT32_MAX},
    FLAG(SOL_SOCKET, SO_BROADCAST),
    FLAG(SOL_SOCKET, SO_OOBINLINE),
    FLAG(SOL_SOCKET, SO_DONTROUTE),
    {SOL_SOCKET, SO_PRIORITY},
    {SOL_SOCKET, SO_INCOMING_NAPI_ID},
    FLAG(SOL_TCP, TCP_NODELAY),
    FLAG(SOL_TCP, TCP_CORK),
    {SOL_TCP, TCP_QUICKACK, 1, true},
    {SOL_TCP, TCP_MAXSEG, LOOPBACK_SEGMENT_BYTES},
    {SOL_TCP, TCP_LINGER2, 60},
    {SOL_TCP, TCP_DEFER_ACCEPT},
    {SOL_TCP, TCP_FASTOPEN},
    {SOL_TCP, TCP_NOTSENT_LOWAT},
    {SOL_IP, IP_TOS},
    {SOL_IP, IP_TTL, 64},
    {SOL_IP, IP_MTU_DISCOVER, IP_PMTUDISC_WANT},
    {SOL_IP, IP_MULTICAST_TTL, 1},
    {SOL_IP, IP_MULTICAST_LOOP, 1, true},
    {SOL_IP, IP_MULTICAST_ALL, 1, true},
    FLAG(SOL_IP, IP_RECVERR),
    FLAG(SOL_IP, IP_BIND_ADDRESS_NO_PORT),
    {SOL_IPV6, IPV6_TCLASS},
    {SOL_IPV6, IPV6_UNICAST_HOPS, 64},
    {SOL_IPV6, IPV6_MULTICAST_HOPS, 1},
    {SOL_IPV6, IPV6_MULTICAST_LOOP, 1, true},
    {SOL_IPV6, IPV6_MULTICAST_ALL, 1, true},
    {SOL_IPV6, IPV6_MTU_DISCOVER, IPV6_PMTUDISC_WANT},
    FLAG(SOL_IPV6, IPV6_RECVERR),
};
_Static_assert(HS_COUNT(rows) <= HS_OPTIONS_MAX, "every row needs a value");

void hs_socket_options_init(hs_socket_options *options, bool is_tcp) {
    for (size_t i = 0; i < HS_COUNT(rows); i++)
        options->values[i] = rows[i].initial;
    if (is_tcp) {
        options->values[HS_OPTION_SEND_BUFFER] = TCP_SEND_BUFFER_BYTES;
        options->values[HS_OPTION_RECEIVE_BUFFER] = TCP_RECEIVE_BUFFER_BYTES;
    }
}

static int find_row(const hs_socket *socket, int level, int name) {
    if (level != SOL_SOCKET && socket->family == AF_UNIX)
        return -EOPNOTSUPP;
    if ((level == SOL_TCP && !hs_socket_is_tcp(socket)) || (level == SOL_IPV6 && socket->family != AF_INET6))
        return -ENOPROTOOPT;
    for (size_t i = 0; i < HS_COUNT(rows); i++)
        if (rows[i].level == level && rows[i].name == name)
            return (int)i;
    return (int)hs_unsupported("socket option %d at level %d", name, level);
}

static int read_value(const hs_call *call, void *value, size_t size) {
    return (int)call->args[4] < (int)size ? -EINVAL : hs_guest_read(call->args[3], value, size);
}

/* The options of IP may also be given as one byte. */
static int read_integer(const hs_call *call, const row *option, int *ret) {
    int size = (int)call->args[4];
    *ret = 0;
    int r = read_value(call, ret, option->level == SOL_IP && size < (int)sizeof *ret ? 1 : sizeof *ret);
    return r == 0 && option->most && (*ret < option->least || *ret > option->most) ? -EINVAL : r;
}

/* A negative time means not to wait at all. */
static int set_timeout(const hs_call *call, uint64_t *timeout_ns) {
    struct timeval timeout;
    int r = read_value(call, &timeout, sizeof timeout);
    if (r < 0)
        return r;
    return hs_timeval_to_ns(timeout.tv_sec < 0 ? &(struct timeval){0, 1} : &timeout, timeout_ns) < 0 ? -EDOM
                                                                                                     : 0;
}

long hs_sys_setsockopt(hs_call *call) {
    hs_socket *socket;
    int level = (int)call->args[1], name = (int)call->args[2], value, r = hs_socket_hold(call, &socket);
    if (r < 0)
        return r;
    hs_socket_options *options = &socket->options;
    if (level == SOL_SOCKET && name == SO_LINGER)
        return read_value(call, &options->linger, sizeof options->linger);
    if (level == SOL_SOCKET && (name == SO_RCVTIMEO || name == SO_SNDTIMEO))
        return set_timeout(call,
                           name == SO_RCVTIMEO ? &options->receive_timeout_ns : &options->send_timeout_ns);

    int index = find_row(socket, level, name);
    if (index < 0 || (r = read_integer(call, &rows[index], &value)) < 0)
        return index < 0 ? index : r;
    if (index == HS_OPTION_SEND_BUFFER || index == HS_OPTION_RECEIVE_BUFFER)
        value = HS_MAX(2 * (int)HS_MIN((unsigned)value, (unsigned)BUFFER_BYTES),
                       index == HS_OPTION_SEND_BUFFER ? HS_SEND_BUFFER_BYTES_MIN : RECEIVE_BUFFER_BYTES_MIN);
    options->values[index] = rows[index].is_flag ? value != 0 : value;
    if (socket->endpoint)
        hs_tcp_note_options(socket);
    return 0;
}

static int answer(const hs_call *call, const void *value, size_t size) {
    int room;
    if (HS_GUEST_GET(call->args[4], room) < 0)
        return -EFAULT;
    if (room < 0)
        return -EINVAL;
    room = HS_MIN(room, (int)size);
    return hs_guest_write(call->args[3], value, (size_t)room) ?: HS_GUEST_PUT(call->args[4], room);
}

static int answer_int(const hs_call *call, int value) {
    return answer(call, &value, sizeof value);
}

static int answer_timeout(const hs_call *call, uint64_t timeout_ns) {
    struct timeval timeout = hs_timeval_from_ns(timeout_ns);
    return answer(call, &timeout, sizeof timeout);
}

static int answer_peer(const hs_call *call, const hs_socket *socket) {
    struct ucred peer = {socket->peer_pid, HS_GUEST_UID, HS_GUEST_GID};
    if (socket->family != AF_UNIX || !peer.pid)
        peer = (struct ucred){0, (uid_t)-1, (gid_t)-1};
    return answer(call, &peer, sizeof peer);
}

static int answer_tcp_state(const hs_call *call, const hs_socket *socket) {
    struct tcp_info info = {.tcpi_state = TCP_CLOSE, .tcpi_snd_mss = LOOPBACK_SEGMENT_BYTES};
    if (socket->state == HS_SOCKET_LISTENING)
        info.tcpi_state = TCP_LISTEN;
    else if (socket->state == HS_SOCKET_CONNECTING)
        info.tcpi_state = TCP_SYN_SENT;
    else if (socket->state == HS_SOCKET_CONNECTED && !socket->writes_ended)
        info.tcpi_state = socket->reads_ended ? TCP_CLOSE_WAIT : TCP_ESTABLISHED;
    else if (socket->state == HS_SOCKET_CONNECTED && !socket->reads_ended)
        info.tcpi_state = TCP_FIN_WAIT2;
    return answer(call, &info, sizeof info);
}

static int protocol_of(const hs_socket *socket) {
    if (socket->family != AF_INET && socket->family != AF_INET6)
        return 0;
    return socket->type == SOCK_STREAM ? IPPROTO_TCP : IPPROTO_UDP;
}

long hs_sys_getsockopt(hs_call *call) {
    hs_socket *socket;
    int level = (int)call->args[1], name = (int)call->args[2], r = hs_socket_hold(call, &socket);
    if (r < 0)
        return r;
    if (level == SOL_TCP && name == TCP_INFO && hs_socket_is_tcp(socket))
        return answer_tcp_state(call, socket);
    switch (level == SOL_SOCKET ? name : 0) {
    case SO_ERROR:
        return answer_int(call, -hs_socket_take_error(socket));
    case SO_TYPE:
        return answer_int(call, socket->type);
    case SO_DOMAIN:
        return answer_int(call, socket->family);
    case SO_PROTOCOL:
        return answer_int(call, protocol_of(socket));
    case SO_ACCEPTCONN:
        return answer_int(call, socket->state == HS_SOCKET_LISTENING);
    case SO_PEERCRED:
        return answer_peer(call, socket);
    case SO_PEERGROUPS: /* a guest has no supplementary ones */
        return socket->family == AF_UNIX && socket->peer_pid ? answer(call, "", 0) : -ENODATA;
    case SO_LINGER:
        return answer(call, &socket->options.linger, sizeof socket->options.linger);
    case SO_RCVTIMEO:
        return answer_timeout(call, socket->options.receive_timeout_ns);
    case SO_SNDTIMEO:
        return answer_timeout(call, socket->options.send_timeout_ns);
    default:
        r = find_row(socket, level, name);
        return r < 0 ? r : answer_int(call, socket->options.values[r]);
    }
}
