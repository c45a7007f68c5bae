#pragma once

#include <hdf5.h>

#include <string>
#include <utility>

#include "base/file.hpp"

// Error-checked HDF5 calls and RAII handles.
namespace lexsweep::hdf5 {

// Throws std::runtime_error with the innermost message on HDF5's error stack.
[[noreturn]] void throw_hdf5_error();

// Returns `result`, the return value of an HDF5 call. Throws std::runtime_error if it is negative.
template <class Result>
Result check_call(Result result) {
  if (result < 0) throw_hdf5_error();
  return result;
}

// Owns an HDF5 identifier. The constructor throws if `id` is negative.
class Handle {
 public:
  explicit Handle(hid_t id) : id_(check_call(id)) {}
  Handle(Handle&& other) noexcept : id_(std::exchange(other.id_, H5I_INVALID_HID)) {}
  Handle& operator=(Handle&&) = delete;
  ~Handle() {
    if (id_ >= 0) H5Idec_ref(id_);
  }

  operator hid_t() const { return id_; }
  // Closes the handle, and throws on error. Use it for files, since closing one flushes writes.
  void close() { check_call(H5Idec_ref(std::exchange(id_, H5I_INVALID_HID))); }

 private:
  hid_t id_;
};

// Creates or truncates the file at `path`, in the HDF5 1.8 format.
Handle create_file(const Path& path);
Handle open_file(const Path& path, bool for_writing = false);
// Returns the size in bytes of the user block that precedes the HDF5 data.
hsize_t get_user_block_size(hid_t file);

// Returns the datatype for variable-length UTF-8 strings.
Handle make_string_type();

// These write or read the scalar attribute `name` of `object`, and throw std::runtime_error on
// failure.
void set_attribute(hid_t object, const char* name, const std::string& text);
void set_attribute(hid_t object, const char* name, int number);
std::string read_string_attribute(hid_t object, const char* name);
int read_int_attribute(hid_t object, const char* name);

}  // namespace lexsweep::hdf5
