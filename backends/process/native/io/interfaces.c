// SPDX-License-Identifier: Apache-2.0
/* Describes the one network interface, loopback, to netlink dumps and to the older ioctls. */
#include <linux/netlink.h>
#include <linux/rtnetlink.h>
#include <net/if.h>
#include <net/if_arp.h>
#include <sys/ioctl.h>

#include "backends/process/native/io/network.h"
#include "backends/process/native/kernel/ending.h"
#include "backends/process/native/memory/guest.h"
#include "protocol/base/text.h"

#define NAME "lo"

enum {
    INDEX = 1,
    MTU = 65536,
    FLAGS = IFF_UP | IFF_LOOPBACK | IFF_RUNNING,
    V4_PREFIX_BITS = 8,
    V6_PREFIX_BITS = 128,
    HARDWARE_ADDRESS_BYTES = 6,
};

typedef struct reply {
    struct nlmsghdr header;
    uint8_t body[128];
} reply;

typedef struct request {
    struct nlmsghdr header;
    uint8_t family;
} request;

static void append(reply *to, const void *bytes, size_t size) {
    memcpy(to->body + to->header.nlmsg_len - sizeof to->header, bytes, size);
    to->header.nlmsg_len += NLMSG_ALIGN(size);
}

static void append_attribute(reply *to, uint16_t type, const void *bytes, size_t size) {
    append(to, &(struct rtattr){(unsigned short)RTA_LENGTH(size), type}, sizeof(struct rtattr));
    append(to, bytes, size);
}

static reply begin(const hs_socket *socket, const request *asked, uint16_t type, const void *bytes,
                   size_t size) {
    reply made = {{sizeof made.header, type, NLM_F_MULTI, asked->header.nlmsg_seq, socket->local.port}};
    append(&made, bytes, size);
    return made;
}

static void post(hs_socket *socket, const reply *made) {
    hs_queue_add(&socket->inbox, made, made->header.nlmsg_len)->sender = HS_WORLD_NEW(hs_sockaddr);
    hs_waitq_wake(&socket->queue, POLLIN | POLLRDNORM);
}

static void post_link(hs_socket *socket, const request *asked) {
    struct ifinfomsg link = {.ifi_type = ARPHRD_LOOPBACK, .ifi_index = INDEX, .ifi_flags = FLAGS};
    reply made = begin(socket, asked, RTM_NEWLINK, &link, sizeof link);
    append_attribute(&made, IFLA_IFNAME, NAME, sizeof NAME);
    append_attribute(&made, IFLA_MTU, &(uint32_t){MTU}, sizeof(uint32_t));
    append_attribute(&made, IFLA_ADDRESS, (uint8_t[HARDWARE_ADDRESS_BYTES]){0}, HARDWARE_ADDRESS_BYTES);
    post(socket, &made);
}

static void post_address(hs_socket *socket, const request *asked, uint8_t family) {
    if (asked->family != AF_UNSPEC && asked->family != family)
        return;
    struct ifaddrmsg address = {family, family == AF_INET ? V4_PREFIX_BITS : V6_PREFIX_BITS, IFA_F_PERMANENT,
                                RT_SCOPE_HOST, INDEX};
    reply made = begin(socket, asked, RTM_NEWADDR, &address, sizeof address);
    if (family == AF_INET) {
        in_addr_t ip = htonl(INADDR_LOOPBACK);
        append_attribute(&made, IFA_ADDRESS, &ip, sizeof ip);
        append_attribute(&made, IFA_LOCAL, &ip, sizeof ip);
        append_attribute(&made, IFA_LABEL, NAME, sizeof NAME);
    } else {
        append_attribute(&made, IFA_ADDRESS, &in6addr_loopback, sizeof in6addr_loopback);
    }
    post(socket, &made);
}

long hs_interfaces_request(hs_socket *socket, hs_message *message) {
    request asked = {0};
    long size = (long)message->data->left, r = hs_cursor_take(message->data, &asked, sizeof asked);
    if (r < 0 || (!socket->is_bound && (r = hs_network_bind(NULL, socket, &socket->local)) < 0))
        return r;
    uint16_t type = asked.header.nlmsg_type;
    if (!(asked.header.nlmsg_flags & NLM_F_DUMP) || (type != RTM_GETLINK && type != RTM_GETADDR))
        return hs_unsupported("netlink requests other than for the list of interfaces and addresses");
    if (type == RTM_GETLINK) {
        post_link(socket, &asked);
    } else {
        post_address(socket, &asked, AF_INET);
        post_address(socket, &asked, AF_INET6);
    }
    reply done = begin(socket, &asked, NLMSG_DONE, &(int){0}, sizeof(int));
    post(socket, &done);
    return size;
}

static void set_address(struct ifreq *entry, in_addr_t ip) {
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr.s_addr = htonl(ip)};
    memcpy(&entry->ifr_addr, &address, sizeof address);
}

static long list_interfaces(uint64_t argument) {
    struct ifconf list;
    struct ifreq entry = {.ifr_name = NAME};
    set_address(&entry, INADDR_LOOPBACK);
    if (HS_GUEST_GET(argument, list) < 0)
        return -EFAULT;
    list.ifc_len = list.ifc_buf && list.ifc_len < (int)sizeof entry ? 0 : sizeof entry;
    int r = list.ifc_buf ? hs_guest_write((uint64_t)list.ifc_buf, &entry, (size_t)list.ifc_len) : 0;
    return r ?: HS_GUEST_PUT(argument, list);
}

static bool describe(unsigned number, struct ifreq *entry) {
    if (number == SIOCGIFNAME)
        memcpy(entry->ifr_name, NAME, sizeof NAME);
    else if (number == SIOCGIFINDEX || number == SIOCGIFMTU)
        entry->ifr_ifindex = number == SIOCGIFMTU ? MTU : INDEX;
    else if (number == SIOCGIFFLAGS)
        entry->ifr_flags = FLAGS;
    else if (number == SIOCGIFHWADDR)
        entry->ifr_hwaddr = (struct sockaddr){ARPHRD_LOOPBACK};
    else if (number == SIOCGIFADDR || number == SIOCGIFDSTADDR)
        set_address(entry, INADDR_LOOPBACK);
    else if (number == SIOCGIFNETMASK || number == SIOCGIFBRDADDR)
        set_address(entry, number == SIOCGIFNETMASK ? IN_CLASSA_NET : INADDR_ANY);
    else
        return false;
    return true;
}

long hs_interfaces_ioctl(unsigned number, uint64_t argument) {
    struct ifreq entry = {0};
    if (number == SIOCGIFCONF)
        return list_interfaces(argument);
    if (!describe(number, &entry))
        return -ENOTTY;
    if (HS_GUEST_GET(argument, entry) < 0)
        return -EFAULT;
    entry.ifr_name[IFNAMSIZ - 1] = '\0';
    if (number == SIOCGIFNAME ? entry.ifr_ifindex != INDEX : !hs_text_is(entry.ifr_name, NAME))
        return -ENODEV;
    describe(number, &entry);
    return HS_GUEST_PUT(argument, entry);
}
