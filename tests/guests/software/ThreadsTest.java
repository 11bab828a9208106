// SPDX-License-Identifier: Apache-2.0
// A correct JUnit suite that uses pools, locks, timers, sockets, files and another process.
import static org.junit.Assert.assertEquals;

import java.net.*;
import java.nio.ByteBuffer;
import java.nio.channels.*;
import java.nio.file.*;
import java.util.concurrent.*;
import java.util.stream.IntStream;
import org.junit.*;
import org.junit.rules.*;

public class ThreadsTest {
  @Rule public final Timeout timeout = Timeout.seconds(60);
  @Rule public final TemporaryFolder folder = new TemporaryFolder();
  private final ScheduledExecutorService pool = Executors.newScheduledThreadPool(3);

  @After
  public void stopPool() {
    pool.shutdownNow();
  }

  @Test
  public void mapCountsEveryMerge() {
    var counts = new ConcurrentHashMap<Integer, Integer>();
    IntStream.range(0, 200).parallel().forEach(n -> counts.merge(n % 2, 1, Integer::sum));
    assertEquals(100, (int) counts.get(0));
  }

  @Test
  public void boundedQueueKeepsTheOrder() throws Exception {
    var queue = new ArrayBlockingQueue<Integer>(2);
    pool.submit(
        () -> {
          for (int n = 0; n < 20; n++) queue.put(n);
          return null;
        });
    for (int n = 0; n < 20; n++) assertEquals(n, (int) queue.take());
  }

  @Test
  public void timerFires() throws Exception {
    assertEquals("late", pool.schedule(() -> "late", 50, TimeUnit.MILLISECONDS).get());
  }

  @Test
  public void selectorSeesAClient() throws Exception {
    try (var server = ServerSocketChannel.open();
        var selector = Selector.open()) {
      server.bind(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0));
      server.configureBlocking(false).register(selector, SelectionKey.OP_ACCEPT);
      var reply =
          pool.submit(
              () -> {
                try (var client = new Socket("localhost", server.socket().getLocalPort())) {
                  return new String(client.getInputStream().readAllBytes());
                }
              });
      selector.select();
      try (var peer = server.accept()) {
        peer.write(ByteBuffer.wrap("hello".getBytes()));
      }
      assertEquals("hello", reply.get());
    }
  }

  @Test
  public void processReadsAFile() throws Exception {
    Path file = Files.writeString(folder.newFile().toPath(), "b\na\n");
    Process sort = new ProcessBuilder("sort", file.toString()).start();
    assertEquals("a\nb\n", new String(sort.getInputStream().readAllBytes()));
    assertEquals(0, sort.waitFor());
  }

  @Test
  public void collectorClearsAWeakReference() {
    var weak = new java.lang.ref.WeakReference<>(new Object());
    System.gc();
    assertEquals(null, weak.get());
  }
}
