#pragma once

#include <stdexcept>
#include <string>
#include <utility>

namespace lexsweep {

// Invalid input that the user can correct. The program exits with status 2.
class InputError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// An InputError at a 1-based line of a file. The message has the form "file:line: cause".
class LineError : public InputError {
 public:
  LineError(const std::string& file_name, std::size_t line_number, const std::string& cause_text)
      : InputError(file_name + ":" + std::to_string(line_number) + ": " + cause_text),
        file(file_name),
        cause(cause_text),
        line(line_number) {}

  std::string file, cause;
  std::size_t line;
};

// An invalid value of the parameter named `parameter`. The caller of the model adds the job file
// and line that set the value.
class ParameterError : public InputError {
 public:
  ParameterError(std::string parameter, const std::string& cause)
      : InputError(cause), parameter_(std::move(parameter)) {}
  const std::string& get_parameter_name() const { return parameter_; }

 private:
  std::string parameter_;
};

}  // namespace lexsweep
