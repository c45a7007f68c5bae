#include "cli/commands.hpp"
#include "external/evaluation_server.hpp"
#include "transport/launch.hpp"

namespace lexsweep {

Command make_serve_command() {
  return {"serve",
          "MODEL",
          "Evaluate runs for the Python package.",
          {},
          [](const ParsedArguments& arguments) {
            configure_allocator();
            const auto load_model = [&](ModelCommand& command) {
              return parse_model(arguments.operands.front(),
                                 std::bind_front(&ModelRegistry::find_model, &arguments.models),
                                 command)
                  .model;
            };
            serve_evaluations(load_model, get_default_thread_count());
            return exit_complete;
          }};
}

}  // namespace lexsweep
