#include "base/signals.hpp"

#include <atomic>

namespace lexsweep {
namespace {

std::atomic<int> caught_signal = 0;

}  // namespace

void install_stop_handlers() {
  struct sigaction action = {};
  action.sa_handler = [](int signal) { caught_signal = signal; };
  action.sa_flags = SA_RESTART;
  for (const int signal : stop_signals) {
    struct sigaction old_action = {};
    ::sigaction(signal, nullptr, &old_action);
    if (signal == SIGHUP && old_action.sa_handler == SIG_IGN) continue;  // ignored by nohup
    ::sigaction(signal, &action, nullptr);
  }
  // A broken pipe or an exceeded file size limit must fail the write, not terminate the process.
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
}

int get_stop_signal() { return caught_signal; }

}  // namespace lexsweep
