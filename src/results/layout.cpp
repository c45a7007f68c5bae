#include "results/layout.hpp"

#include <fcntl.h>
#include <hdf5_hl.h>

#include <charconv>
#include <format>
#include <limits>
#include <map>
#include <ranges>

#include "base/digest.hpp"
#include "base/version.hpp"
#include "lexsweep/text.hpp"
#include "results/answer_record.hpp"
#include "results/chunk_table.hpp"
#include "results/hdf5.hpp"
#include "results/log.hpp"
#include "search/sampler.hpp"
#include "study/derived.hpp"
#include "study/measure_types.hpp"
#include "study/measures.hpp"

namespace lexsweep {
namespace {

using hdf5::check_call;
using hdf5::Handle;
using hdf5::set_attribute;

constexpr int format_version = 2;
constexpr const char* log_name = "lexsweep_log";
constexpr const char* study_name = "lexsweep_study";
constexpr const char* chunks_name = "lexsweep_chunks";
constexpr const char* answers_name = "lexsweep_answers";
constexpr const char* costs_name = "lexsweep_costs";

Index get_answers_size(const Study& study) {
  return make_sampler(study)->get_answer_count() * get_answer_record_size(study);
}

// Returns an empty record for each point of `cells` that is in `requested_cells`, or for all of
// them if that is empty.
std::vector<CostRecord> plan_cost_records(const Space& space, Range cells,
                                          const CellSet& requested_cells) {
  const Index point_count = space.point_count(), stride = space.get_evaluation_count();
  std::vector<bool> is_requested(count_cost_entries(space));
  if (requested_cells.empty()) cells.end = std::min(cells.end, cells.begin + point_count);
  for (Index cell = cells.begin; cell < cells.end && !is_requested.empty(); ++cell) {
    if (requested_cells.empty() || requested_cells[cell] != 0)
      is_requested[cell % point_count / stride] = true;
  }
  std::vector<CostRecord> records;
  records.reserve(std::ranges::count(is_requested, true));
  for (std::uint32_t index = 0; index < is_requested.size(); ++index) {
    if (is_requested[index]) records.push_back({index});
  }
  return records;
}

class DatasetBuilder {
 public:
  explicit DatasetBuilder(hid_t file) : file_(file) {}

  // Dimensions are identified by the index that add_dimension returns.
  using Dimensions = std::vector<std::size_t>;

  std::size_t add_dimension(const std::string& name, Handle coordinate) {
    check_call(H5DSset_scale(coordinate, name.c_str()));
    sizes_.push_back(H5Sget_simple_extent_npoints(Handle(H5Dget_space(coordinate))));
    scales_.push_back(std::move(coordinate));
    return scales_.size() - 1;
  }

  // Every axis needs a dimension scale, or netCDF readers may swap axes of equal length.
  void attach_scales(hid_t dataset, const Dimensions& dimensions) const {
    for (unsigned axis = 0; axis < dimensions.size(); ++axis) {
      check_call(H5DSattach_scale(dataset, scales_[dimensions[axis]], axis));
    }
  }

  Handle create_variable(const std::string& name, hid_t type, const Dimensions& dimensions,
                         const void* fill = nullptr, const std::vector<hsize_t>& chunk = {}) const {
    std::vector<hsize_t> shape;
    for (const std::size_t dimension : dimensions) shape.push_back(sizes_[dimension]);
    Handle new_dataset = create_dataset(name, type, shape, fill, chunk);
    attach_scales(new_dataset, dimensions);
    return new_dataset;
  }

  // Writes `bytes` as a dataset that netCDF treats as a dimension without a variable, which
  // excludes it from data frames.
  void write_hidden_bytes(const char* name, std::string_view bytes) const {
    const Handle new_dataset = write_vector(name, H5T_NATIVE_UINT8, bytes);
    const std::string scale_name =
        std::format("This is a netCDF dimension but not a netCDF variable.{:10}", bytes.size());
    check_call(H5DSset_scale(new_dataset, scale_name.c_str()));
  }

  template <class Items>
  Handle write_vector(const std::string& name, hid_t type, const Items& items) const {
    Handle new_dataset = create_dataset(name, type, {items.size()}, nullptr);
    const auto* data = static_cast<const void*>(items.data());
    if (!items.empty())
      check_call(H5Dwrite(new_dataset, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, data));
    return new_dataset;
  }

  Handle write_coordinate(const Column& column) const {
    // If any row holds a string, such as an unset number, the entire column is stored as strings.
    const auto text = std::ranges::find_if(column.values, [](const Value& value) {
      return std::holds_alternative<std::string>(value);
    });
    const Value& first = text != column.values.end() ? *text : column.values.front();
    if (std::holds_alternative<double>(first)) {
      return write_vector(column.name, H5T_NATIVE_DOUBLE, convert_column<double, double>(column));
    }
    if (std::holds_alternative<std::int64_t>(first)) {
      return write_vector(column.name, H5T_NATIVE_INT64,
                          convert_column<std::int64_t, std::int64_t>(column));
    }
    if (std::holds_alternative<bool>(first)) {
      Handle flags =
          write_vector(column.name, H5T_NATIVE_INT8, convert_column<bool, std::int8_t>(column));
      set_attribute(flags, "dtype", "bool");  // xarray's convention
      return flags;
    }
    const StringList texts(
        std::from_range,
        column.values | std::views::transform([](const Value& value) { return to_text(value); }));
    return write_vector(
        column.name, hdf5::make_string_type(),
        std::vector(std::from_range, texts | std::views::transform([](const std::string& item) {
                                       return item.c_str();
                                     })));
  }

  // Writes get_value(0) to get_value(size - 1) in blocks, since `size` can exceed 10^8.
  template <class GetValue>
  Handle write_integer_sequence(const std::string& name, hsize_t size, GetValue get_value) const {
    Handle new_dataset = create_dataset(name, H5T_NATIVE_INT64, {size}, nullptr);
    const Handle space(H5Dget_space(new_dataset));
    std::vector<Index> values(std::min<hsize_t>(size, 1 << 17));
    for (hsize_t start = 0; start < size; start += values.size()) {
      const hsize_t count = std::min<hsize_t>(values.size(), size - start);
      for (hsize_t index = 0; index < count; ++index) values[index] = get_value(start + index);
      check_call(H5Sselect_hyperslab(space, H5S_SELECT_SET, &start, nullptr, &count, nullptr));
      check_call(H5Dwrite(new_dataset, H5T_NATIVE_INT64,
                          Handle(H5Screate_simple(1, &count, nullptr)), space, H5P_DEFAULT,
                          values.data()));
    }
    return new_dataset;
  }

 private:
  template <class Alternative, class Stored>
  static std::vector<Stored> convert_column(const Column& column) {
    std::vector<Stored> stored;
    stored.reserve(column.values.size());
    for (const Value& value : column.values) stored.push_back(std::get<Alternative>(value));
    return stored;
  }

  // With `fill`, contiguous storage is allocated and filled at creation, so that a full disk is
  // detected before any run starts.
  Handle create_dataset(const std::string& name, hid_t type, const std::vector<hsize_t>& shape,
                        const void* fill, const std::vector<hsize_t>& chunk = {}) const {
    const Handle creation_properties(H5Pcreate(H5P_DATASET_CREATE));
    check_call(H5Pset_obj_track_times(creation_properties, false));
    if (!chunk.empty())
      check_call(H5Pset_chunk(creation_properties, static_cast<int>(chunk.size()), chunk.data()));
    if (fill != nullptr) {
      check_call(H5Pset_alloc_time(creation_properties,
                                   chunk.empty() ? H5D_ALLOC_TIME_EARLY : H5D_ALLOC_TIME_INCR));
      check_call(H5Pset_fill_time(creation_properties, H5D_FILL_TIME_ALLOC));
      check_call(H5Pset_fill_value(creation_properties, type, fill));
    }
    const Handle space(H5Screate_simple(static_cast<int>(shape.size()), shape.data(), nullptr));
    return Handle(H5Dcreate2(file_, name.c_str(), type, space, H5P_DEFAULT, creation_properties,
                             H5P_DEFAULT));
  }

  hid_t file_;
  std::vector<Handle> scales_;
  std::vector<hsize_t> sizes_;
};

void write_provenance(hid_t file, const Study& study, Shard shard) {
  set_attribute(file, "lexsweep_format", format_version);
  set_attribute(file, "model", study.model);
  set_attribute(file, "model_version", study.model_version);
  set_attribute(file, "measures", join(get_names(get_top_level_measures(study)), " "));
  set_attribute(file, "step_name", study.series.name);
  set_attribute(file, "parameters", format_fixed_parameters_json(study.space));
  set_attribute(file, "job", study.job.text);
  set_attribute(file, "overrides", join(study.job.overrides, " "));
  set_attribute(file, "earlier_jobs", format_earlier_jobs_json(study));
  set_attribute(file, "program_version", program_version);
  set_attribute(file, "program_commit", program_commit);
  for (const auto& [name, text] : make_sampler(study)->get_file_attributes())
    set_attribute(file, name.c_str(), text);
  if (study.sampling == Sampling::sequential)
    set_attribute(file, "lexsweep_sampling", "sequential");
  if (const std::vector<Claim>& claims = study.claim_set.claims; !claims.empty())
    set_attribute(file, "lexsweep_claim_count", static_cast<int>(claims.size()));
  if (const StringList events = find_events(study); !events.empty())
    set_attribute(file, "lexsweep_event_count", static_cast<int>(events.size()));
  if (!shard.is_unsharded()) set_attribute(file, "shard", shard.to_string());
}

// Writes the coordinates of `axis`, and returns its dimension index. Appends the names of its
// non-dimension coordinates to `coordinate_names`.
std::size_t write_axis(DatasetBuilder& builder, const Study& study, const Axis& axis,
                       StringList& coordinate_names) {
  const std::vector<Column> coordinates = axis.get_coordinates();
  const StringList other_names = get_names(std::span(coordinates).subspan(1));
  const auto write_described_coordinate = [&](const Column& column) {
    Handle new_dataset = builder.write_coordinate(column);
    if (const auto help = study.parameter_help.find(column.name);
        help != study.parameter_help.end() && axis.find_column(column.name) != nullptr)
      set_attribute(new_dataset, "long_name", help->second);
    return new_dataset;
  };
  Handle primary_coordinate = write_described_coordinate(coordinates.front());
  set_attribute(primary_coordinate, "kind", axis.kind);
  if (!axis.is_values()) set_attribute(primary_coordinate, "parameters", join(other_names, " "));
  const std::size_t dimension = builder.add_dimension(axis.name, std::move(primary_coordinate));
  for (const Column& column : std::span(coordinates).subspan(1)) {
    builder.attach_scales(write_described_coordinate(column), {dimension});
  }
  coordinate_names.insert(coordinate_names.end(), other_names.begin(), other_names.end());
  return dimension;
}

void write_type(hid_t variable, const MeasureType& type) {
  if (type == MeasureType()) return;
  set_attribute(variable, "lexsweep_type",
                type.is_boolean ? std::string("boolean")
                                : std::format("bounded {} {}", to_text(type.bounds.low),
                                              to_text(type.bounds.high)));
}

void write_arrays(hid_t file, const Study& study, Shard shard, const StoragePlan& storage_plan) {
  DatasetBuilder builder(file);
  const Space& space = study.space;
  DatasetBuilder::Dimensions run_dimensions;
  StringList coordinate_names;
  const auto add_integer_dimension = [&](const std::string& name, Index size, auto get_value) {
    run_dimensions.push_back(
        builder.add_dimension(name, builder.write_integer_sequence(name, size, get_value)));
  };
  if (shard.is_unsharded()) {
    add_integer_dimension("seed", space.seeds.size(),
                          [&](Index index) { return space.seeds[index]; });
    for (const Axis& axis : space.axes)
      run_dimensions.push_back(write_axis(builder, study, axis, coordinate_names));
  } else {
    const Range cells = shard.get_cells(space.run_count());
    add_integer_dimension("run", cells.size(), [&](Index index) { return cells.begin + index; });
  }

  const Series& series = study.series;
  DatasetBuilder::Dimensions series_dimensions = run_dimensions;
  if (!series.name.empty()) {
    series_dimensions.push_back(builder.add_dimension(
        series.name, builder.write_vector(series.name, H5T_NATIVE_INT64, series.get_steps())));
  }
  if (!series.name.empty() && shard.is_unsharded()) {
    DatasetBuilder::Dimensions length_dimensions;
    for (const std::size_t axis : series.axes)
      length_dimensions.push_back(run_dimensions[1 + axis]);
    coordinate_names.push_back("last_" + series.name);
    check_call(H5Dwrite(
        builder.create_variable(coordinate_names.back(), H5T_NATIVE_INT64, length_dimensions),
        H5T_NATIVE_INT64, H5S_ALL, H5S_ALL, H5P_DEFAULT, series.lengths.data()));
  }

  const auto set_description = [&](const Handle& variable, const std::string& help) {
    set_attribute(variable, "long_name", help);
    if (coordinate_names.empty()) return;
    set_attribute(variable, "coordinates", join(coordinate_names, " "));
  };
  const Status initial_status =
      storage_plan.has_unrequested_cells ? Status::unrequested : Status::pending;
  set_description(
      builder.create_variable("status", H5T_NATIVE_INT8, run_dimensions, &initial_status),
      "0 pending, 1 done, 2 failed, 3 done except for measures that were added later, "
      "4 not asked for");
  const double fill_value = std::numeric_limits<double>::quiet_NaN();
  std::map<std::string, std::size_t> dimension_indices;
  for (const Dimension& dimension : collect_dimensions(study))
    dimension_indices[dimension.name] = builder.add_dimension(
        dimension.name, builder.write_coordinate({dimension.name, dimension.labels}));
  std::vector<ArrayStorage> arrays;
  for (const StoredArray& measure : study.arrays) {
    const std::shared_ptr<const ChunkLayout>& chunks = storage_plan.chunks[arrays.size()];
    DatasetBuilder::Dimensions dimensions =
        measure.is_series() ? series_dimensions : run_dimensions;
    for (const Dimension& dimension : measure.dimensions)
      dimensions.push_back(dimension_indices[dimension.name]);
    const Handle variable = builder.create_variable(
        measure.name, H5T_NATIVE_DOUBLE, dimensions, &fill_value,
        chunks ? get_chunk_shape(measure, *chunks) : std::vector<hsize_t>());
    arrays.push_back(chunks ? allocate_chunks(variable, measure, chunks) : ArrayStorage());
    set_description(variable, measure.help);
    write_type(variable, get_measure_type(study, measure.name));
    if (depends_on_series(study, measure.name))
      set_attribute(variable, "lexsweep_kind", "series_formula");
    if (measure.role == ArrayRole::parameter || measure.role == ArrayRole::run_seed)
      set_attribute(variable, "lexsweep_kind", "setting");
    if (measure.role == ArrayRole::run_seed)
      set_attribute(variable, "answer_offset", std::to_string(space.seeds.get_span()));
    if (!measure.ends_early) continue;
    set_attribute(variable, "last_value", study.arrays[measure.last_value_array].name);
    set_attribute(variable, "last_step", study.arrays[measure.last_step_array].name);
  }
  const bool has_chunks = std::ranges::any_of(storage_plan.chunks,
                                              [](const auto& chunks) { return chunks != nullptr; });
  if (has_chunks) builder.write_hidden_bytes(chunks_name, serialize_chunk_table(arrays));
  builder.write_hidden_bytes(
      study_name, serialize_study(study, has_chunks || storage_plan.has_unrequested_cells));
  if (const Index size = get_answers_size(study); size > 0)
    builder.write_hidden_bytes(answers_name, std::string(size, '\0'));
  if (const auto records = std::span(storage_plan.cost_records); !records.empty())
    builder.write_hidden_bytes(
        costs_name, {reinterpret_cast<const char*>(records.data()), records.size_bytes()});
  builder.write_hidden_bytes(log_name, std::string(Log::capacity, '\0'));
}

// Returns the byte offset of dataset `name`. Throws unless it stores `count` contiguous elements of
// `type`.
std::uint64_t get_dataset_offset(hid_t file, const std::string& name, hid_t type, Index count) {
  const Handle dataset(H5Dopen2(file, name.c_str(), H5P_DEFAULT));
  const haddr_t offset = H5Dget_offset(dataset);
  if ((offset == HADDR_UNDEF && count > 0) || H5Tequal(Handle(H5Dget_type(dataset)), type) <= 0 ||
      H5Dget_storage_size(dataset) != count * H5Tget_size(type)) {
    throw std::runtime_error(std::format("another program has rewritten its array '{}'", name));
  }
  return offset;
}

std::string read_hidden_bytes(hid_t file, const char* name) {
  const Handle dataset(H5Dopen2(file, name, H5P_DEFAULT));
  std::string bytes(H5Sget_simple_extent_npoints(Handle(H5Dget_space(dataset))), '\0');
  check_call(H5Dread(dataset, H5T_NATIVE_UINT8, H5S_ALL, H5S_ALL, H5P_DEFAULT, bytes.data()));
  return bytes;
}

FileLayout locate_arrays(hid_t file) {
  if (H5Aexists(file, "lexsweep_format") <= 0)
    throw std::runtime_error("it has no lexsweep_format attribute");
  if (const int format = hdf5::read_int_attribute(file, "lexsweep_format");
      format > format_version) {
    throw std::runtime_error(std::format("its format {} needs a newer lexsweep", format));
  }
  const std::string bytes = read_hidden_bytes(file, study_name);
  FileLayout layout;
  // Cache studies by digest, so that all shards share one copy of the input files.
  static std::map<std::string, std::weak_ptr<const Study>> study_cache;
  std::weak_ptr<const Study>& cached_study = study_cache[compute_digest(bytes)];
  if (!(layout.study = cached_study.lock()))
    cached_study = layout.study = std::make_shared<const Study>(deserialize_study(bytes));
  layout.study_size = bytes.size();
  layout.study_offset = get_dataset_offset(file, study_name, H5T_NATIVE_UINT8, bytes.size());
  if (H5Aexists(file, "shard") > 0)
    layout.shard = Shard::parse(hdf5::read_string_attribute(file, "shard"));
  const Index run_count = layout.shard.get_cells(layout.study->space.run_count()).size();
  layout.status_offset = get_dataset_offset(file, "status", H5T_NATIVE_INT8, run_count);
  layout.log_offset = get_dataset_offset(file, log_name, H5T_NATIVE_UINT8, Log::capacity);
  if (get_answers_size(*layout.study) > 0 && H5Lexists(file, answers_name, H5P_DEFAULT) > 0) {
    const Index size = H5Dget_storage_size(Handle(H5Dopen2(file, answers_name, H5P_DEFAULT)));
    layout.answers_offset = get_dataset_offset(file, answers_name, H5T_NATIVE_UINT8, size);
    layout.answer_record_size = size / make_sampler(*layout.study)->get_answer_count();
  }
  if (H5Lexists(file, costs_name, H5P_DEFAULT) > 0) {
    const Index size = H5Dget_storage_size(Handle(H5Dopen2(file, costs_name, H5P_DEFAULT)));
    layout.costs_offset = get_dataset_offset(file, costs_name, H5T_NATIVE_UINT8, size);
    layout.cost_record_count = size / sizeof(CostRecord);
  }
  const std::vector<Index> widths = layout.study->get_array_widths();
  if (H5Lexists(file, chunks_name, H5P_DEFAULT) > 0)
    layout.arrays = deserialize_chunk_table(read_hidden_bytes(file, chunks_name));
  layout.arrays.resize(widths.size());
  for (const auto& [measure, width, storage] :
       std::views::zip(layout.study->arrays, widths, layout.arrays)) {
    if (storage.chunks) {
      resolve_chunk_addresses(Handle(H5Dopen2(file, measure.name.c_str(), H5P_DEFAULT)), measure,
                              storage);
    } else {
      storage.offset = get_dataset_offset(file, measure.name, H5T_NATIVE_DOUBLE, run_count * width);
    }
  }
  return layout;
}

}  // namespace

Shard Shard::parse(std::string_view text) {
  constexpr Index max_shard_count = 1'000'000;
  const auto parse_index = [](std::string_view digits, Index& number) {
    const auto result = std::from_chars(digits.begin(), digits.end(), number);
    return result.ec == std::errc() && result.ptr == digits.end();
  };
  Shard shard;
  const std::size_t slash = text.find('/');
  if (slash == std::string_view::npos || !parse_index(text.substr(0, slash), shard.index) ||
      !parse_index(text.substr(slash + 1), shard.count) || shard.index >= shard.count ||
      shard.count > max_shard_count) {
    throw InputError(
        std::format("'{}' is not a shard: write I/N, with I from 0 to N - 1 and N up to {}", text,
                    max_shard_count));
  }
  return shard;
}

std::string Shard::to_string() const { return std::format("{}/{}", index, count); }

StoragePlan::StoragePlan(const Study& study, Shard shard, const CellSet& requested_cells,
                         std::span<const Index> likely_cells)
    : chunks(study.arrays.size()),
      cost_records(plan_cost_records(study.space, shard.get_cells(study.space.run_count()),
                                     requested_cells)),
      has_unrequested_cells(!requested_cells.empty()) {
  CellSet required_cells = requested_cells;
  for (const Index cell : requested_cells.empty() ? std::span<const Index>() : likely_cells)
    required_cells[cell] = 1;
  if (shard.is_unsharded()) chunks = plan_chunks(study, required_cells);
  const auto run_count = static_cast<double>(shard.get_cells(study.space.run_count()).size());
  const double coordinate_size =
      shard.is_unsharded() ? static_cast<double>(study.space.seeds.size()) : run_count;
  double bytes = run_count + 8 * coordinate_size +
                 static_cast<double>(Log::capacity + get_answers_size(study) +
                                     std::span(cost_records).size_bytes());
  for (const auto& [array_chunks, width] : std::views::zip(chunks, study.get_array_widths())) {
    bytes += array_chunks ? static_cast<double>(array_chunks->chunk_ids.size() *
                                                (8 * array_chunks->get_values_per_chunk() + 80))
                          : 8 * run_count * static_cast<double>(width);
  }
  for (const auto* files : {&study.inputs, &study.model_files, &study.job.tables}) {
    for (const auto& file : *files) bytes += static_cast<double>(file.second.size());
  }
  for (const Axis& axis : study.space.axes) {
    bytes += static_cast<double>(axis.size() * (axis.columns.size() + 1) * 20);
  }
  file_bytes = bytes + static_cast<double>(study.model_snapshot.size()) + 32768;
}

void create_layout(const Path& path, const Study& study, Shard shard,
                   const StoragePlan& storage_plan) {
  Handle file = hdf5::create_file(path);
  write_provenance(file, study, shard);
  write_arrays(file, study, shard, storage_plan);
  file.close();
}

StringList get_array_names(const Study& study, Shard shard) {
  StringList names = get_names(study.arrays);
  names.insert(names.end(), {"status", chunks_name, costs_name, log_name, study_name,
                             shard.is_unsharded() ? "seed" : "run"});
  if (get_answers_size(study) > 0) names.emplace_back(answers_name);
  for (const Dimension& dimension : collect_dimensions(study)) names.push_back(dimension.name);
  if (!study.series.name.empty())
    names.insert(names.end(), {study.series.name, "last_" + study.series.name});
  for (const Axis& axis : study.space.axes) {
    for (const Column& column : axis.get_coordinates()) names.push_back(column.name);
  }
  return names;
}

bool is_results_file(const Path& path) try {
  return H5Aexists(hdf5::open_file(path), "lexsweep_format") > 0;
} catch (const std::runtime_error&) {
  return false;
}

FileLayout read_layout(const Path& path) {
  try {
    return locate_arrays(hdf5::open_file(path));
  } catch (const std::runtime_error& error) {
    throw InputError(std::format("cannot read '{}' as a lexsweep results file: {}", path.string(),
                                 has_yaml_extension(path)
                                     ? "it is a job file; specify the .h5 file of its results"
                                     : error.what()));
  }
}

}  // namespace lexsweep
