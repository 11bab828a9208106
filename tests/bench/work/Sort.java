// SPDX-License-Identifier: Apache-2.0
import java.util.Arrays;
import java.util.HashSet;
import java.util.Set;

/** CPU-bound work: sorts, and counts in a hash set. */
public class Sort {
  public static void main(String[] args) {
    int[] numbers = new int[1 << 20];
    Set<Integer> seen = new HashSet<>();
    int state = 1;
    for (int round = 0; round < 8; round++) {
      for (int i = 0; i < numbers.length; i++) {
        state = state * 1664525 + 1013904223;
        numbers[i] = 1 + (state >>> 12);
      }
      Arrays.sort(numbers);
      for (int number : numbers) {
        seen.add(number);
      }
    }
    System.out.println(seen.size());
  }
}
