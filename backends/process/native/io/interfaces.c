/* SPDX-License-Identifier: Apache-2.0 */
/* Describes loopback, and in a cluster one more network interface, to netlink dumps and to the older ioctls.
 */
#include "backends/process/native/io/interfaces.h"

#include <linux/netlink.h>
#include <linux/rtnetlink.h>
#include <net/if.h>
#include <net/if_arp.h>
#include <sys/ioctl.h>

#include "backends/process/native/io/network.h"
#include "backends/process/native/kernel/ending.h"
#include "backends/process/native/kernel/machine.h"
#include "backends/process/native/memory/guest.h"
#include "protocol/base/text.h"

enum {
    V6_PREFIX_BITS = 128,
    HARDWARE_ADDRESS_BYTES = 6,
    LOCALLY_ADMINISTERED = 2,
};

typedef struct interface {
    const char *name;
    int index;
    int mtu;
    unsigned short type;
    unsigned flags;
    uint8_t prefix_bits;
} interface;

static const interface interfaces[] = {
    {"lo", 1, 65536, ARPHRD_LOOPBACK, IFF_UP | IFF_LOOPBACK | IFF_RUNNING, 8},
    {"eth0", 2, 1500, ARPHRD_ETHER, IFF_UP | IFF_BROADCAST | IFF_RUNNING, 16},
};

static bool exists(const interface *which) {
    return which < interfaces + (hs_here()->address ? HS_COUNT(interfaces) : 1);
}

static bool is_loopback(const interface *which) {
    return which->flags & IFF_LOOPBACK;
}

static in_addr_t address_of(const interface *which) {
    return is_loopback(which) ? htonl(INADDR_LOOPBACK) : hs_here()->address;
}

static void write_hardware_address(const interface *which, void *to) {
    uint8_t bytes[HARDWARE_ADDRESS_BYTES] = {is_loopback(which) ? 0 : LOCALLY_ADMINISTERED};
    if (!is_loopback(which))
        memcpy(bytes + 2, &hs_here()->address, sizeof(in_addr_t));
    memcpy(to, bytes, sizeof bytes);
}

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

static void post_link(hs_socket *socket, const request *asked, const interface *which) {
    struct ifinfomsg link = {.ifi_type = which->type, .ifi_index = which->index, .ifi_flags = which->flags};
    uint8_t hardware_address[HARDWARE_ADDRESS_BYTES];
    write_hardware_address(which, hardware_address);
    reply made = begin(socket, asked, RTM_NEWLINK, &link, sizeof link);
    append_attribute(&made, IFLA_IFNAME, which->name, strlen(which->name) + 1);
    append_attribute(&made, IFLA_MTU, &which->mtu, sizeof which->mtu);
    append_attribute(&made, IFLA_ADDRESS, hardware_address, sizeof hardware_address);
    post(socket, &made);
}

static void post_address(hs_socket *socket, const request *asked, const interface *which, uint8_t family) {
    if (asked->family != AF_UNSPEC && asked->family != family)
        return;
    struct ifaddrmsg address = {family, family == AF_INET ? which->prefix_bits : V6_PREFIX_BITS,
                                IFA_F_PERMANENT, is_loopback(which) ? RT_SCOPE_HOST : RT_SCOPE_UNIVERSE,
                                (unsigned)which->index};
    reply made = begin(socket, asked, RTM_NEWADDR, &address, sizeof address);
    if (family == AF_INET) {
        in_addr_t ip = address_of(which);
        append_attribute(&made, IFA_ADDRESS, &ip, sizeof ip);
        append_attribute(&made, IFA_LOCAL, &ip, sizeof ip);
        append_attribute(&made, IFA_LABEL, which->name, strlen(which->name) + 1);
    } else {
        append_attribute(&made, IFA_ADDRESS, &in6addr_loopback, sizeof in6addr_loopback);
    }
    post(socket, &made);
}

/* The list of routes is empty: no machine has a gateway. */
long hs_interfaces_request(hs_socket *socket, hs_message *message) {
    request asked = {0};
    long size = (long)message->data->left, r = hs_cursor_take(message->data, &asked, sizeof asked);
    if (r < 0 || (!socket->is_bound && (r = hs_network_bind(NULL, socket, &socket->local)) < 0))
        return r;
    uint16_t type = asked.header.nlmsg_type;
    if (!(asked.header.nlmsg_flags & NLM_F_DUMP) ||
        (type != RTM_GETLINK && type != RTM_GETADDR && type != RTM_GETROUTE))
        return hs_unsupported("netlink requests other than for the list of interfaces, addresses or routes");
    for (const interface *each = interfaces; exists(each); each++) {
        if (type == RTM_GETLINK)
            post_link(socket, &asked, each);
        else if (type == RTM_GETADDR)
            post_address(socket, &asked, each, AF_INET);
    }
    if (type == RTM_GETADDR)
        post_address(socket, &asked, interfaces, AF_INET6);
    reply done = begin(socket, &asked, NLMSG_DONE, &(int){0}, sizeof(int));
    post(socket, &done);
    return size;
}

static void set_address(struct ifreq *entry, in_addr_t ip) {
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr.s_addr = ip};
    memcpy(&entry->ifr_addr, &address, sizeof address);
}

static bool describe(const interface *which, unsigned number, struct ifreq *entry) {
    in_addr_t mask = htonl(~(UINT32_MAX >> which->prefix_bits));
    if (number == SIOCGIFNAME) {
        hs_text_copy(entry->ifr_name, sizeof entry->ifr_name, which->name);
    } else if (number == SIOCGIFINDEX || number == SIOCGIFMTU) {
        entry->ifr_ifindex = number == SIOCGIFMTU ? which->mtu : which->index;
    } else if (number == SIOCGIFFLAGS) {
        entry->ifr_flags = (short)which->flags;
    } else if (number == SIOCGIFHWADDR) {
        entry->ifr_hwaddr = (struct sockaddr){which->type};
        write_hardware_address(which, entry->ifr_hwaddr.sa_data);
    } else if (number == SIOCGIFADDR || number == SIOCGIFDSTADDR) {
        set_address(entry, address_of(which));
    } else if (number == SIOCGIFNETMASK) {
        set_address(entry, mask);
    } else if (number == SIOCGIFBRDADDR) {
        set_address(entry, is_loopback(which) ? INADDR_ANY : address_of(which) | ~mask);
    } else {
        return false;
    }
    return true;
}

static long list_interfaces(uint64_t argument) {
    struct ifconf list;
    struct ifreq entries[HS_COUNT(interfaces)] = {0};
    if (HS_GUEST_GET(argument, list) < 0)
        return -EFAULT;
    size_t count = 0;
    for (; exists(&interfaces[count]) &&
           (!list.ifc_buf || list.ifc_len >= (int)((count + 1) * sizeof *entries));
         count++) {
        describe(&interfaces[count], SIOCGIFNAME, &entries[count]);
        describe(&interfaces[count], SIOCGIFADDR, &entries[count]);
    }
    list.ifc_len = (int)(count * sizeof *entries);
    int r = list.ifc_buf ? hs_guest_write((uint64_t)list.ifc_buf, entries, (size_t)list.ifc_len) : 0;
    return r ?: HS_GUEST_PUT(argument, list);
}

long hs_interfaces_ioctl(unsigned number, uint64_t argument) {
    struct ifreq entry = {0};
    if (number == SIOCGIFCONF)
        return list_interfaces(argument);
    if (!describe(interfaces, number, &entry))
        return -ENOTTY;
    if (HS_GUEST_GET(argument, entry) < 0)
        return -EFAULT;
    entry.ifr_name[IFNAMSIZ - 1] = '\0';
    for (const interface *each = interfaces; exists(each); each++) {
        if (number == SIOCGIFNAME ? entry.ifr_ifindex == each->index
                                  : hs_text_is(entry.ifr_name, each->name)) {
            describe(each, number, &entry);
            return HS_GUEST_PUT(argument, entry);
        }
    }
    return -ENODEV;
}
