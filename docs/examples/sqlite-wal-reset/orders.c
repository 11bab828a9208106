/* SPDX-License-Identifier: Apache-2.0 */
/* One connection commits orders while another checkpoints in the background. None may go missing. */
#include <pthread.h>
#include <semaphore.h>
#include <sqlite3.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    ORDERS = 8
};

static sem_t commits;

static void check(sqlite3 *db, int status) {
    if (status == SQLITE_OK)
        return;
    fprintf(stderr, "%s\n", sqlite3_errmsg(db));
    exit(2);
}

static void run(sqlite3 *db, const char *sql) {
    check(db, sqlite3_exec(db, sql, NULL, NULL, NULL));
}

static sqlite3 *connect(void) {
    sqlite3 *db;
    int status = sqlite3_open("/tmp/orders.db", &db);
    check(db, status);
    sqlite3_busy_timeout(db, 10000);
    run(db, "PRAGMA journal_mode = WAL");
    return db;
}

static void *checkpoint(void *db) {
    for (int i = 0; i < ORDERS; i++) {
        sem_wait(&commits);
        int status = sqlite3_wal_checkpoint(db, NULL);
        if (status != SQLITE_BUSY)
            check(db, status);
    }
    return NULL;
}

static int count_orders(sqlite3 *db) {
    sqlite3_stmt *query;
    check(db, sqlite3_prepare_v2(db, "SELECT count(*) FROM orders", -1, &query, NULL));
    int count = sqlite3_step(query) == SQLITE_ROW ? sqlite3_column_int(query, 0) : 0;
    check(db, sqlite3_finalize(query));
    return count;
}

int main(void) {
    sqlite3 *db = connect();
    run(db, "CREATE TABLE orders (id INTEGER PRIMARY KEY, note BLOB)");
    sqlite3 *background = connect();

    pthread_t checkpointer;
    sem_init(&commits, 0, 0);
    pthread_create(&checkpointer, NULL, checkpoint, background);
    for (int i = 0; i < ORDERS; i++) {
        run(db, "INSERT INTO orders (note) VALUES (zeroblob(3000))");
        sem_post(&commits);
    }
    pthread_join(checkpointer, NULL);
    sqlite3_close(background);
    sqlite3_close(db);

    db = connect();
    int count = count_orders(db);
    sqlite3_close(db);
    if (count != ORDERS)
        printf("HAIRSPRING_VIOLATION: %d orders were committed, and %d are left\n", ORDERS, count);
    return count != ORDERS;
}
