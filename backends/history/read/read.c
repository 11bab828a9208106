/* SPDX-License-Identifier: Apache-2.0 */
/* Tells the notations apart, takes the keys out of pairs, and hands the events to the history. */
#include "backends/history/read/read.h"

#include <inttypes.h>

#include "backends/history/read/notations.h"
#include "protocol/base/containers.h"
#include "protocol/base/text.h"

#define BLANKS " \t\r\n"

static bool check_encoding(hs_scan *scan, size_t size) {
    const char *text = scan->at;
    if (hs_text_after(text, "\xff\xfe") || hs_text_after(text, "\xfe\xff"))
        return hs_scan_fail(scan, text, "the text is UTF-16; save it as UTF-8");
    if (hs_text_after(text, "\x1f\x8b"))
        return hs_scan_fail(scan, text, "this is compressed with gzip; pipe it through zcat");
    const char *nul = memchr(text, '\0', size);
    if (nul)
        return hs_scan_fail(scan, nul, "there is a NUL byte, and a history is UTF-8 text");
    /* The whole text would be one line, of which a log keeps one operation. */
    const char *carriage_return = memchr(text, '\n', size) ? NULL : memchr(text, '\r', size);
    if (carriage_return && carriage_return[1])
        return hs_scan_fail(scan, text, "the lines end in CR alone; end them in LF or CRLF");
    scan->at = hs_text_after(text, "\xef\xbb\xbf") ?: text;
    return true;
}

/* A log's line may start with a bracket too, but no map follows that. */
static bool read_events(hs_scan *scan) {
    hs_edn_skip_blanks(scan);
    const char *first = scan->at + (*scan->at == '[' || *scan->at == '(');
    first += strspn(first, BLANKS);
    if (*first == '{' && first[1 + strspn(first + 1, BLANKS)] == '"')
        return hs_json_events(scan);
    return strchr("{#;])", *first) ? hs_edn_events(scan) : hs_log_events(scan);
}

/* NULL unless the datum is a vector of two. */
static const hs_datum *as_pair(const hs_history *history, hs_datum datum) {
    size_t count;
    const hs_datum *items = hs_datum_items(history, datum, &count);
    return count == 2 && hs_datum_kind_of(history, datum) == HS_DATUM_VECTOR ? items : NULL;
}

/* [1 nil] cannot be the argument of a read, nor [1 [[:read :x nil]]] a transaction. */
static bool has_key_in_front(const hs_history *history, hs_datum function, const hs_datum *pair) {
    static const char *const without_argument[] = {"read", "get", "dequeue", "acquire", "release"};
    for (size_t i = 0; i < HS_COUNT(without_argument) && !pair[1]; i++)
        if (hs_datum_is(history, function, without_argument[i]))
            return true;
    return hs_datum_is(history, function, "txn") && hs_datum_kind_of(history, pair[0]) != HS_DATUM_VECTOR;
}

/* A completion that returns nothing need not repeat the key. */
static bool needs_pair(const hs_history_event *event) {
    return event->type == HS_HISTORY_INVOKE || (event->type == HS_HISTORY_OK && event->value);
}

/* A lone result that lacks its key is then an error, and not a value that nobody wrote. A collection is
 * taken as it is, since a set may hold pairs. */
static bool has_a_say(const hs_history *history, const hs_history_event *event) {
    return event->type == HS_HISTORY_INVOKE ||
           (event->type == HS_HISTORY_OK && hs_datum_kind_of(history, event->value) >= HS_DATUM_VECTOR);
}

static bool is_plainly_paired(const hs_scan *scan) {
    bool is_plain = false;
    HS_FOREACH(event, scan->events) {
        if (!has_a_say(scan->history, event))
            continue;
        const hs_datum *pair = as_pair(scan->history, event->value);
        if (!pair || event->key)
            return false;
        is_plain = is_plain || (event->type == HS_HISTORY_INVOKE &&
                                has_key_in_front(scan->history, event->function, pair));
    }
    return is_plain;
}

static int split_pair(const hs_history *history, hs_history_event *event, hs_error *err) {
    const hs_datum *pair = as_pair(history, event->value);
    if (!pair || event->key)
        return hs_error_say(err, -EBADMSG,
                            "line %" PRIu32 ": with independent keys, 'value' must be [key value]%s",
                            event->line, pair ? ", and 'key' absent" : "");
    event->key = pair[0];
    event->value = pair[1];
    return 0;
}

int hs_read_history(hs_history *history, const char *text, size_t size, hs_pairing pairing, hs_error *err) {
    HS_CLEANUP(hs_scan_done) hs_scan scan = hs_scan_start(history, text, err);
    if (!check_encoding(&scan, size) || !read_events(&scan))
        return -EBADMSG;
    bool is_paired =
        pairing == HS_PAIRING_ALWAYS || (pairing == HS_PAIRING_IF_PLAIN && is_plainly_paired(&scan));
    HS_FOREACH(event, scan.events) {
        /* A time that is made up could hide a stale read, which the order alone shows. */
        if (scan.lacks_a_time)
            event->time_ns = 0;
        if (is_paired && needs_pair(event) && split_pair(history, event, err) < 0)
            return -EBADMSG;
        if (!hs_history_add(history, event))
            return hs_error_say(err, -EBADMSG, "%s", hs_history_error(history));
    }
    return scan.events || scan.has_nemesis;
}

int hs_read_datum(hs_history *history, const char *text, hs_datum *ret, hs_error *err) {
    HS_CLEANUP(hs_scan_done) hs_scan scan = hs_scan_start(history, text, err);
    if (!hs_edn_value(&scan, ret))
        return -EBADMSG;
    hs_edn_skip_blanks(&scan);
    return !*scan.at || hs_scan_expected(&scan, "nothing after the value") ? 0 : -EBADMSG;
}
