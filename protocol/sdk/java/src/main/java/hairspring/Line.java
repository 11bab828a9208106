// SPDX-License-Identifier: Apache-2.0

package hairspring;

import java.io.FileOutputStream;
import java.io.IOException;
import java.nio.charset.StandardCharsets;

/**
 * A line of the guest event protocol, version 2. Like the rest of the package it avoids lambdas and
 * joining strings with "+", whose first use would cost a trial far more than all else here.
 */
final class Line {
  static final int ID_BYTES = 256;
  static final int MESSAGE_BYTES = 512;
  private static final int FILE_BYTES = 256;
  private static final int FUNCTION_BYTES = 128;
  private static final int VALUES_MAX = 4;
  private static final int REPLACEMENT_CHARACTER = 0xfffd;

  private static final FileOutputStream CHANNEL = connect();
  static final boolean IS_ON = CHANNEL != null;

  private final StringBuilder json = new StringBuilder("HAIRSPRING_EVENT {\"v\":2");

  Line(String kind) {
    text("kind", kind, ID_BYTES);
  }

  static String variable(String name) {
    String value = System.getenv(name);
    return value == null ? "" : value;
  }

  private static FileOutputStream connect() {
    String path = variable("HAIRSPRING_CHANNEL");
    if (path.isEmpty() || variable("HAIRSPRING_EVENTS").equals("off")) {
      return null;
    }
    try {
      return new FileOutputStream(path, true);
    } catch (IOException e) {
      return null;
    }
  }

  /** As much of the text as fits in that many bytes of UTF-8, with lone surrogates replaced. */
  static String cut(String text, int limit) {
    StringBuilder clean = new StringBuilder();
    for (int at = 0, room = limit; at < text.length(); at = text.offsetByCodePoints(at, 1)) {
      int point = text.codePointAt(at);
      room -= point < 0x80 ? 1 : point < 0x800 ? 2 : point < 0x10000 ? 3 : 4;
      if (room < 0) {
        break;
      }
      boolean isSurrogate = point >= Character.MIN_SURROGATE && point <= Character.MAX_SURROGATE;
      clean.appendCodePoint(isSurrogate ? REPLACEMENT_CHARACTER : point);
    }
    return clean.toString();
  }

  private StringBuilder name(String name) {
    boolean isFirst = json.charAt(json.length() - 1) == '{';
    return json.append(isFirst ? "\"" : ",\"").append(name).append("\":");
  }

  Line number(String name, long number) {
    name(name).append(number);
    return this;
  }

  /** Leaves out what is null or empty, as {@link #text} does. */
  Line json(String name, String value) {
    if (value != null && !value.isEmpty()) {
      name(name).append(cut(value, Integer.MAX_VALUE).replace('\n', ' '));
    }
    return this;
  }

  Line text(String name, String text, int limit) {
    if (text == null || text.isEmpty()) {
      return this;
    }
    name(name).append('"');
    for (char unit : cut(text, limit).toCharArray()) {
      if (unit < ' ') {
        json.append(unit < 0x10 ? "\\u000" : "\\u00").append(Integer.toHexString(unit));
      } else {
        json.append(unit == '"' || unit == '\\' ? "\\" : "").append(unit);
      }
    }
    json.append('"');
    return this;
  }

  /** Adds the message, and the innermost place outside this package. */
  Line source(String message) {
    text("msg", message, MESSAGE_BYTES);
    for (StackTraceElement frame : new Throwable().getStackTrace()) {
      if (!frame.getClassName().startsWith("hairspring.")) {
        return frame.getFileName() == null ? this : place(frame);
      }
    }
    return this;
  }

  private Line place(StackTraceElement frame) {
    String type = frame.getClassName();
    String folder = type.substring(0, type.lastIndexOf('.') + 1).replace('.', '/');
    name("loc").append('{');
    text("file", folder.concat(frame.getFileName()), FILE_BYTES);
    number("line", Math.max(frame.getLineNumber(), 0));
    text("func", frame.getMethodName(), FUNCTION_BYTES);
    json.append('}');
    return this;
  }

  Line values(long[] values) {
    int count = Math.min(values.length, VALUES_MAX);
    for (int i = 0; i < count; i++) {
      json.append(i == 0 ? ",\"vals\":[" : ",").append(values[i]).append(i + 1 == count ? "]" : "");
    }
    return this;
  }

  byte[] end() {
    return json.append("}\n").toString().getBytes(StandardCharsets.UTF_8);
  }

  void send() {
    try {
      CHANNEL.write(end());
    } catch (IOException e) {
      // There is nowhere left to report to, and the program must go on as it would have.
    }
  }
}
