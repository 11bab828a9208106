# SPDX-License-Identifier: Apache-2.0
engine_sources += files(
  'connection.c',
  'datagram.c',
  'epoll.c',
  'eventfd.c',
  'interfaces.c',
  'message.c',
  'network.c',
  'options.c',
  'pipe.c',
  'poll.c',
  'queue.c',
  'signalfd.c',
  'sockaddr.c',
  'socket.c',
  'stream.c',
  'timerfd.c',
)
