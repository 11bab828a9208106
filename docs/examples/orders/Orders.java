// SPDX-License-Identifier: Apache-2.0

import hairspring.Hairspring;

/**
 * A client sends orders in batches, and again if the reply is lost. The shop skips a repeat of its
 * latest order, which is enough only for a batch of one. With the argument "fixed" it skips all
 * earlier ones.
 */
final class Orders {
  private static final int ORDERS = 6;

  private static boolean fixed;
  private static int latest;
  private static int shipped;

  private static void receive(int first, int last) {
    for (int order = first; order <= last; order++) {
      boolean isRepeat = fixed ? order <= latest : order == latest;
      Hairspring.sometimes(isRepeat, "repeat", "a repeated order is skipped");
      if (isRepeat) {
        continue;
      }
      latest = order;
      shipped++;
      Hairspring.always(shipped == order, "once", "each order is shipped once", order, shipped);
    }
  }

  public static void main(String[] args) {
    fixed = args.length > 0 && args[0].equals("fixed");
    for (int first = 1; first <= ORDERS; ) {
      int last = first + Hairspring.choose(3);
      receive(first, last);
      if (Hairspring.buggify("reply lost")) {
        receive(first, last);
      }
      first = last + 1;
    }
  }
}
