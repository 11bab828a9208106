// SPDX-License-Identifier: Apache-2.0
// Threads that share a queue, and only say what they asked of it and what they got. Nothing is asserted.
// moodycamel::ConcurrentQueue keeps each producer's items in order, and by design not those of different
// producers. With the argument "locked", a std::queue under a mutex takes its place.
#include <concurrentqueue/concurrentqueue.h>
#include <hairspring.h>

#include <mutex>
#include <queue>
#include <string>
#include <thread>
#include <vector>

class LockedQueue {
    std::mutex mutex;
    std::queue<int> items;

  public:
    void enqueue(int item) {
        std::lock_guard<std::mutex> held(mutex);
        items.push(item);
    }

    bool try_dequeue(int &item) {
        std::lock_guard<std::mutex> held(mutex);
        if (items.empty())
            return false;
        item = items.front();
        items.pop();
        return true;
    }
};

template <typename Queue> void client(Queue &queue, int process) {
    for (int round = 1; round <= 2; round++) {
        int item = 10 * process + round;
        hs_operation(process, "invoke", "enqueue", nullptr, std::to_string(item).c_str());
        queue.enqueue(item);
        hs_operation(process, "ok", "enqueue", nullptr, nullptr);

        hs_operation(process, "invoke", "dequeue", nullptr, nullptr);
        bool found = queue.try_dequeue(item);
        hs_operation(process, "ok", "dequeue", nullptr, found ? std::to_string(item).c_str() : nullptr);
    }
}

template <typename Queue> void run_clients() {
    Queue queue;
    std::vector<std::thread> threads;
    for (int process = 1; process <= 3; process++)
        threads.emplace_back([&queue, process] { client(queue, process); });
    for (std::thread &thread : threads)
        thread.join();
}

int main(int argc, char **argv) {
    if (argc > 1 && std::string(argv[1]) == "locked")
        run_clients<LockedQueue>();
    else
        run_clients<moodycamel::ConcurrentQueue<int>>();
}
