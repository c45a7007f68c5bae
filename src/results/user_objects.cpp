// Every object that get_array_names does not list is a user object. H5Ocopy copies a dataset's
// values, but its dimension scale references hold addresses in the old file. Attributes are
// therefore copied individually, and scales are reattached by name after all datasets exist.
#include "results/user_objects.hpp"

#include <hdf5_hl.h>

#include <algorithm>
#include <format>
#include <set>

#include "results/hdf5.hpp"
#include "study/measures.hpp"

namespace lexsweep {
namespace {

using hdf5::check_call;
using hdf5::Handle;

// These attributes describe the old file's structure, and must not be copied.
const std::set<std::string> structural_attributes = {
    "DIMENSION_LIST", "REFERENCE_LIST", "_Netcdf4Dimid", "_Netcdf4Coordinates", "_NCProperties"};

StringList list_attributes(hid_t object) {
  StringList names;
  const auto append_item = [](hid_t, const char* name, const H5A_info_t*, void* output) -> herr_t {
    if (!structural_attributes.contains(name)) static_cast<StringList*>(output)->emplace_back(name);
    return 0;
  };
  check_call(H5Aiterate2(object, H5_INDEX_NAME, H5_ITER_INC, nullptr, append_item, &names));
  return names;
}

[[noreturn]] void throw_data_loss_error(const Path& file, const std::string& object_description,
                                        const std::string& reason) {
  throw InputError(std::format(
      "'{0}' cannot be extended without losing {1}, which was added to it: {2}. "
      "Remove that object from the file, or choose another output file with -o and add --reuse {0}",
      file.string(), object_description, reason));
}

struct ObjectEntry {
  std::string path;
  bool is_link;  // soft or external link
};

// Appends the objects under `prefix` to `entries` in pre-order, so a group precedes its members.
void list_entries(hid_t file, const std::string& prefix,
                  const std::set<std::string>& excluded_paths, const Path& file_path,
                  std::vector<ObjectEntry>& entries) {
  constexpr std::ptrdiff_t max_depth = 32;  // hard links can form a cycle
  std::vector<ObjectEntry> children;
  const auto append_item = [](hid_t, const char* name, const H5L_info_t* link,
                              void* output) -> herr_t {
    static_cast<std::vector<ObjectEntry>*>(output)->push_back({name, link->type != H5L_TYPE_HARD});
    return 0;
  };
  check_call(H5Literate_by_name(file, ("/" + prefix).c_str(), H5_INDEX_NAME, H5_ITER_INC, nullptr,
                                append_item, &children, H5P_DEFAULT));
  for (const auto& [name, is_link] : children) {
    const std::string path = prefix + name;
    if (excluded_paths.contains(path)) continue;
    entries.push_back({path, is_link});
    if (is_link) continue;
    try {
      if (H5Iget_type(Handle(H5Oopen(file, path.c_str(), H5P_DEFAULT))) != H5I_GROUP) continue;
    } catch (const std::runtime_error& error) {
      throw_data_loss_error(file_path, "'" + path + "'",
                            std::format("HDF5 {}.{} cannot read it ({})", H5_VERS_MAJOR,
                                        H5_VERS_MINOR, error.what()));
    }
    if (std::ranges::count(path, '/') == max_depth)
      throw_data_loss_error(file_path, "'" + path + "'",
                            std::format("groups nest over {} levels deep", max_depth));
    list_entries(file, path + "/", excluded_paths, file_path, entries);
  }
}

std::vector<ObjectEntry> list_user_entries(hid_t file, const ResultsFile& results) {
  std::vector<ObjectEntry> entries;
  list_entries(file, "",
               {std::from_range, get_array_names(results.get_study(), results.get_shard())},
               results.get_path(), entries);
  return entries;
}

struct ScaleAttachment {
  unsigned axis;
  std::string scale;  // path of the dimension scale, without the leading slash
};

std::vector<ScaleAttachment> get_attached_scales(hid_t object) {
  std::vector<ScaleAttachment> attachments;
  if (H5Iget_type(object) != H5I_DATASET) return attachments;
  const auto append_item = [](hid_t, unsigned axis, hid_t scale, void* output) -> herr_t {
    std::string path(std::max<ssize_t>(1, H5Iget_name(scale, nullptr, 0)), '\0');
    H5Iget_name(scale, path.data(), path.size() + 1);
    static_cast<std::vector<ScaleAttachment>*>(output)->push_back({axis, path.substr(1)});
    return 0;
  };
  const int rank = H5Sget_simple_extent_ndims(Handle(H5Dget_space(object)));
  for (int axis = 0; axis < rank; ++axis) {
    if (H5DSget_num_scales(object, axis) > 0)
      check_call(H5DSiterate_scales(object, axis, nullptr, append_item, &attachments));
  }
  return attachments;
}

bool has_object_references(hid_t object) {
  const auto has_references = [](const Handle& type) {
    return H5Tdetect_class(type, H5T_REFERENCE) > 0;
  };
  return (H5Iget_type(object) == H5I_DATASET && has_references(Handle(H5Dget_type(object)))) ||
         std::ranges::any_of(list_attributes(object), [&](const std::string& name) {
           return has_references(
               Handle(H5Aget_type(Handle(H5Aopen(object, name.c_str(), H5P_DEFAULT)))));
         });
}

bool is_dimension_changed(const std::string& name, const Study& old_study, const Study& study) {
  if (name == "seed") return old_study.space.seeds != study.space.seeds;
  if (name == old_study.series.name)
    return old_study.series.get_steps() != study.series.get_steps();
  for (const Dimension& dimension : lexsweep::collect_dimensions(old_study)) {
    if (name == dimension.name)
      return !std::ranges::contains(lexsweep::collect_dimensions(study), dimension);
  }
  const Axis* old_axis = old_study.space.find_axis(name);
  return old_axis != nullptr && old_axis->get_coordinates().front() !=
                                    study.space.find_axis(name)->get_coordinates().front();
}

void copy_attribute(hid_t from, hid_t to, const std::string& name) {
  const Handle attribute(H5Aopen(from, name.c_str(), H5P_DEFAULT));
  const Handle type(H5Tcopy(Handle(H5Aget_type(attribute)))), space(H5Aget_space(attribute));
  const Handle copy(H5Acreate2(to, name.c_str(), type, space, H5P_DEFAULT, H5P_DEFAULT));
  std::vector<std::byte> bytes(H5Tget_size(type) * H5Sget_simple_extent_npoints(space));
  if (bytes.empty()) return;
  check_call(H5Aread(attribute, type, bytes.data()));
  const herr_t write_result = H5Awrite(copy, type, bytes.data());
#if H5_VERSION_GE(1, 12, 0)
  H5Treclaim(type, space, H5P_DEFAULT, bytes.data());
#else
  H5Dvlen_reclaim(type, space, H5P_DEFAULT, bytes.data());
#endif
  check_call(write_result);
}

// Copies the attributes of the object at `path`, except those that lexsweep has already written to
// `new_file`.
void copy_attributes(hid_t old_file, hid_t new_file, const std::string& path) {
  const Handle from(H5Oopen(old_file, path.c_str(), H5P_DEFAULT)),
      to(H5Oopen(new_file, path.c_str(), H5P_DEFAULT));
  for (const std::string& name : list_attributes(from)) {
    // Users may edit long_name to relabel a measure, so the old value takes precedence.
    if (name == "long_name" && H5Aexists(to, "long_name") > 0)
      check_call(H5Adelete(to, "long_name"));
    // lexsweep writes these attributes only where they apply, so old values must not be copied.
    const bool is_reserved = path == "/" ? name.starts_with("lexsweep_")
                                         : name == "lexsweep_kind" || name == "lexsweep_type";
    if (!is_reserved && H5Aexists(to, name.c_str()) == 0) copy_attribute(from, to, name);
  }
}

void copy_link(hid_t from, hid_t to, const char* path) {
  H5L_info_t link;
  check_call(H5Lget_info(from, path, &link, H5P_DEFAULT));
  std::string target(link.u.val_size, '\0');
  check_call(H5Lget_val(from, path, target.data(), target.size(), H5P_DEFAULT));
  check_call(link.type == H5L_TYPE_SOFT
                 ? H5Lcreate_soft(target.c_str(), to, path, H5P_DEFAULT, H5P_DEFAULT)
                 : H5Lcreate_ud(to, path, link.type, target.data(), target.size(), H5P_DEFAULT,
                                H5P_DEFAULT));
}

}  // namespace

void check_user_objects(const ResultsFile& file, const Study& study) {
  const Handle old_file = hdf5::open_file(file.get_path());
  if (hdf5::get_user_block_size(old_file) > 0)
    throw_data_loss_error(file.get_path(), "its user block", "lexsweep does not copy one");
  const StringList required_names = get_array_names(study, file.get_shard());
  for (const ObjectEntry& entry : list_user_entries(old_file, file)) {
    const auto throw_entry_error = [&](const std::string& reason) {
      throw_data_loss_error(file.get_path(), "'" + entry.path + "'", reason);
    };
    if (std::ranges::contains(required_names, entry.path))
      throw_entry_error("the extended study requires that name");
    if (entry.is_link) continue;
    const Handle object(H5Oopen(old_file, entry.path.c_str(), H5P_DEFAULT));
    if (has_object_references(object)) throw_entry_error("it contains HDF5 references");
    for (const ScaleAttachment& dimension : get_attached_scales(object)) {
      if (is_dimension_changed(dimension.scale, file.get_study(), study))
        throw_entry_error(
            std::format("it uses the dimension '{}', which would change", dimension.scale));
    }
  }
}

void copy_user_objects(const ResultsFile& file, const Path& temporary_file) {
  const Handle old_file = hdf5::open_file(file.get_path());
  Handle new_file = hdf5::open_file(temporary_file, true);
  const Handle copy_properties(H5Pcreate(H5P_OBJECT_COPY));
  check_call(H5Pset_copy_object(copy_properties, H5O_COPY_WITHOUT_ATTR_FLAG));
  const std::vector<ObjectEntry> entries = list_user_entries(old_file, file);
  for (const ObjectEntry& entry : entries) {
    const char* path = entry.path.c_str();
    if (entry.is_link) {
      copy_link(old_file, new_file, path);
      continue;
    }
    if (H5Iget_type(Handle(H5Oopen(old_file, path, H5P_DEFAULT))) == H5I_GROUP) {
      Handle(H5Gcreate2(new_file, path, H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT)).close();
    } else {
      check_call(H5Ocopy(old_file, path, new_file, path, copy_properties, H5P_DEFAULT));
    }
    copy_attributes(old_file, new_file, entry.path);
  }
  for (const ObjectEntry& entry : entries) {
    if (entry.is_link) continue;
    for (const ScaleAttachment& dimension :
         get_attached_scales(Handle(H5Oopen(old_file, entry.path.c_str(), H5P_DEFAULT)))) {
      check_call(H5DSattach_scale(Handle(H5Dopen2(new_file, entry.path.c_str(), H5P_DEFAULT)),
                                  Handle(H5Dopen2(new_file, dimension.scale.c_str(), H5P_DEFAULT)),
                                  dimension.axis));
    }
  }
  copy_attributes(old_file, new_file, "/");
  for (const std::string& name : get_array_names(file.get_study(), file.get_shard())) {
    if (H5Lexists(old_file, name.c_str(), H5P_DEFAULT) > 0 &&
        H5Lexists(new_file, name.c_str(), H5P_DEFAULT) > 0)
      copy_attributes(old_file, new_file, name);
  }
  new_file.close();
}

}  // namespace lexsweep
