#pragma once

#include <cstring>
#include <optional>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

namespace lexsweep {

// Copies variables to bytes, or back. A variable can be:
// - Trivially copyable, such as a number, an array, a Random or a struct of those. It must not
//   contain a pointer.
// - A std::string, or a std::vector or fixed-size std::span of such variables.
// - An object with a method `void archive_state(StateArchive&)`, which passes its members.
class StateArchive {
 public:
  // Constructs an archive that saves.
  StateArchive() = default;
  // Constructs an archive that loads from `bytes`.
  explicit StateArchive(std::string bytes) : bytes_(std::move(bytes)), is_loading_(true) {}

  // Saves or loads each of `variables`. Throws std::runtime_error if too few bytes remain.
  template <class... Variables>
  void operator()(Variables&&... variables) {
    (transfer_variable(variables), ...);
  }

  bool is_loading() const { return is_loading_; }
  const std::string& get_bytes() const { return bytes_; }

 private:
  template <class T>
  static constexpr bool has_method =
      requires(T& object, StateArchive& archive) { object.archive_state(archive); };

  template <class T>
  void transfer_variable(T& variable) {
    if constexpr (has_method<T>) {
      variable.archive_state(*this);
    } else if constexpr (requires {
                           variable.resize(0);
                           variable.data();
                         }) {
      std::size_t size = variable.size();
      transfer_variable(size);
      variable.resize(size);
      std::span elements(variable);
      transfer_variable(elements);
    } else {
      static_assert(std::is_trivially_copyable_v<T> && !std::is_pointer_v<T>,
                    "a checkpoint cannot save this type; give it an archive_state method");
      transfer_bytes(&variable, sizeof variable);
    }
  }

  template <class T, std::size_t Extent>
  void transfer_variable(std::span<T, Extent>& elements) {
    if constexpr (std::is_trivially_copyable_v<T> && !std::is_pointer_v<T> && !has_method<T>) {
      if (!elements.empty()) transfer_bytes(elements.data(), elements.size_bytes());
    } else {
      for (T& element : elements) transfer_variable(element);
    }
  }

  void transfer_bytes(void* data, std::size_t size) {
    if (!is_loading_) return void(bytes_.append(static_cast<const char*>(data), size));
    if (size > bytes_.size() - offset_)
      throw std::runtime_error("the model loads more from its checkpoint than it saved");
    std::memcpy(data, &bytes_[offset_], size);
    offset_ += size;
  }

  std::string bytes_;
  std::size_t offset_ = 0;
  bool is_loading_ = false;
};

// The saved state of one run, from which a later attempt resumes it. The measures that the run has
// recorded are saved and restored too. This base class never saves.
class Checkpoint {
 public:
  virtual ~Checkpoint() = default;

  // Restores `variables` from the run's last save and returns true, or returns false if there is
  // none. Call it before save(), with the same variables.
  template <class... Variables>
  bool load(Variables&&... variables) {
    std::optional<std::string> bytes = load_bytes();
    if (bytes) StateArchive(std::move(*bytes))(variables...);
    return bytes.has_value();
  }

  // Saves `variables` if is_due(). Call it after every step.
  template <class... Variables>
  void save(Variables&&... variables) {
    if (is_due()) save_now(variables...);
  }

  template <class... Variables>
  void save_now(Variables&&... variables) {
    StateArchive archive;
    archive(variables...);
    save_bytes(archive.get_bytes());
  }

  // Returns true if enough time has passed since the last save, or if the sweep is stopping. Once a
  // stopping run has saved, it throws as Run::stop_if_cancelled does.
  virtual bool is_due() { return false; }
  // For a model with its own serialization.
  virtual std::optional<std::string> load_bytes() { return std::nullopt; }
  virtual void save_bytes(std::string_view /*bytes*/) {}
};

}  // namespace lexsweep
