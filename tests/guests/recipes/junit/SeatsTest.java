// SPDX-License-Identifier: Apache-2.0
// Two buyers each see that a seat is free, and then take it.
import static org.junit.Assert.assertEquals;

import java.util.concurrent.atomic.AtomicInteger;
import org.junit.Test;

public class SeatsTest {
  @Test
  public void lastSeat() throws InterruptedException {
    var seats = new AtomicInteger(1);
    Runnable buy =
        () -> {
          if (seats.get() > 0) seats.decrementAndGet();
        };
    Thread[] buyers = {new Thread(buy), new Thread(buy)};
    for (Thread buyer : buyers) buyer.start();
    for (Thread buyer : buyers) buyer.join();
    assertEquals("oversold", 0, seats.get());
  }
}
