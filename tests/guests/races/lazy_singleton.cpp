// SPDX-License-Identifier: Apache-2.0
// A singleton that is built on first use, with no lock around the test.
#include <atomic>
#include <mutex>
#include <stdexcept>
#include <string>
#include <thread>

namespace {

class Registry {
  public:
    static void open(bool fixed) {
        static std::once_flag once;
        if (fixed)
            std::call_once(once, build);
        else if (!ready_) // BUG
            build();
    }

  private:
    static void build() {
        if (++builds_ > 1) // BUG
            throw std::logic_error("built twice");
        ready_ = true; // BUG
    }

    static inline std::atomic<int> builds_{0};
    static inline std::atomic<bool> ready_{false};
};

} // namespace

int main(int argc, char **argv) {
    const bool fixed = argc > 1 && std::string(argv[1]) == "fixed";
    std::thread other(Registry::open, fixed);
    Registry::open(fixed);
    other.join();
}
