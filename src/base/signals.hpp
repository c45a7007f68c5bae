#pragma once

#include <array>
#include <csignal>

namespace lexsweep {

inline constexpr std::array<int, 5> stop_signals = {SIGINT, SIGTERM, SIGHUP, SIGUSR1, SIGUSR2};

// Installs handlers for `stop_signals` that only record the signal, so that no repetition of it
// terminates the process. SIGHUP stays ignored under nohup. Also ignores SIGPIPE and SIGXFSZ.
void install_stop_handlers();

// Returns the number of the most recent stop signal, or 0 if none was received.
int get_stop_signal();

}  // namespace lexsweep
