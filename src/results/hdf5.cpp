#include "results/hdf5.hpp"

#include <stdexcept>

namespace lexsweep::hdf5 {
namespace {

Handle make_access_properties() {
  // After a failed close, HDF5 1.10 crashes in its atexit handler. H5dont_atexit must precede any
  // other HDF5 call, including the macros for its constants.
  [[maybe_unused]] static const herr_t exit_status = H5dont_atexit();
  // In a thread-safe build of HDF5, each thread has its own error handler.
  [[maybe_unused]] thread_local const herr_t handler_status =
      H5Eset_auto2(H5E_DEFAULT, nullptr, nullptr);
  Handle access_properties(H5Pcreate(H5P_FILE_ACCESS));
  // Newer formats set an open-for-write flag, and need repair after a kill.
  check_call(H5Pset_libver_bounds(access_properties, H5F_LIBVER_V18, H5F_LIBVER_V18));
  // Disable HDF5 file locking, so that readers and the writer never block each other. WriteLock
  // excludes other writers.
  check_call(H5Pset_file_locking(access_properties, false, true));
  return access_properties;
}

void write_attribute(hid_t object, const char* name, hid_t type, const void* value) {
  const Handle space(H5Screate(H5S_SCALAR));
  const Handle attribute(H5Acreate2(object, name, type, space, H5P_DEFAULT, H5P_DEFAULT));
  check_call(H5Awrite(attribute, type, value));
}

void read_attribute(hid_t object, const char* name, hid_t type, void* value) {
  const Handle attribute(H5Aopen(object, name, H5P_DEFAULT));
  if (H5Sget_simple_extent_npoints(Handle(H5Aget_space(attribute))) != 1) {
    throw std::runtime_error(std::string("the attribute ") + name + " is not a single value");
  }
  check_call(H5Aread(attribute, type, value));
}

}  // namespace

void throw_hdf5_error() {
  std::string cause = "HDF5 failed";
  const auto store_innermost_error = [](unsigned depth, const H5E_error2_t* error,
                                        void* output) -> herr_t {
    if (depth == 0 && error->desc != nullptr) *static_cast<std::string*>(output) = error->desc;
    return 0;
  };
  H5Ewalk2(H5E_DEFAULT, H5E_WALK_UPWARD, store_innermost_error, &cause);
  // Extract the strerror text, which HDF5 embeds among addresses and flags.
  const std::string marker = "error message = '";
  if (const auto position = cause.find(marker); position != std::string::npos) {
    cause.erase(0, position + marker.size());
    cause = cause.substr(0, cause.find('\''));
  }
  throw std::runtime_error(cause);
}

Handle create_file(const Path& path) {
  const Handle access_properties = make_access_properties();
  const Handle creation_properties(H5Pcreate(H5P_FILE_CREATE));
  // netCDF lists variables and attributes in the order of their creation.
  check_call(H5Pset_link_creation_order(creation_properties,
                                        H5P_CRT_ORDER_TRACKED | H5P_CRT_ORDER_INDEXED));
  check_call(H5Pset_attr_creation_order(creation_properties,
                                        H5P_CRT_ORDER_TRACKED | H5P_CRT_ORDER_INDEXED));
  return Handle(H5Fcreate(path.c_str(), H5F_ACC_TRUNC, creation_properties, access_properties));
}

Handle open_file(const Path& path, bool for_writing) {
  const Handle access_properties = make_access_properties();
  // Accept any format for reading, since h5repack --latest may have rewritten the file.
  if (!for_writing)
    check_call(H5Pset_libver_bounds(access_properties, H5F_LIBVER_EARLIEST, H5F_LIBVER_LATEST));
  return Handle(
      H5Fopen(path.c_str(), for_writing ? H5F_ACC_RDWR : H5F_ACC_RDONLY, access_properties));
}

hsize_t get_user_block_size(hid_t file) {
  hsize_t size = 0;
  check_call(H5Pget_userblock(Handle(H5Fget_create_plist(file)), &size));
  return size;
}

Handle make_string_type() {
  Handle type(H5Tcopy(H5T_C_S1));
  check_call(H5Tset_size(type, H5T_VARIABLE));
  check_call(H5Tset_cset(type, H5T_CSET_UTF8));
  return type;
}

void set_attribute(hid_t object, const char* name, const std::string& text) {
  const char* characters = text.c_str();
  write_attribute(object, name, make_string_type(), static_cast<const void*>(&characters));
}

void set_attribute(hid_t object, const char* name, int number) {
  write_attribute(object, name, H5T_NATIVE_INT, &number);
}

std::string read_string_attribute(hid_t object, const char* name) {
  char* characters = nullptr;
  read_attribute(object, name, make_string_type(), static_cast<void*>(&characters));
  std::string text = characters == nullptr ? "" : characters;
  H5free_memory(characters);
  return text;
}

int read_int_attribute(hid_t object, const char* name) {
  int number = 0;
  read_attribute(object, name, H5T_NATIVE_INT, &number);
  return number;
}

}  // namespace lexsweep::hdf5
