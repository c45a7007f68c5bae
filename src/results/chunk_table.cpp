#include "results/chunk_table.hpp"

#include <cmath>
#include <format>
#include <map>

#include "base/json.hpp"

namespace lexsweep {

void to_json(Json& json, const ChunkLayout& chunks) {
  json = {{"sizes", chunks.sizes},        {"extents", chunks.extents},
          {"steps", chunks.step_count},   {"step_extent", chunks.step_extent},
          {"labels", chunks.label_count}, {"numbers", chunks.chunk_ids}};
}
void from_json(const Json& json, ChunkLayout& chunks) {
  json.at("sizes").get_to(chunks.sizes);
  json.at("extents").get_to(chunks.extents);
  json.at("steps").get_to(chunks.step_count);
  json.at("step_extent").get_to(chunks.step_extent);
  json.at("labels").get_to(chunks.label_count);
  json.at("numbers").get_to(chunks.chunk_ids);
}

namespace {

using hdf5::check_call;
using hdf5::Handle;

std::vector<hsize_t> get_chunk_origin(const Measure& measure, const ChunkLayout& chunks,
                                      std::size_t chunk_index) {
  auto origin =
      std::ranges::to<std::vector<hsize_t>>(chunks.get_origin(chunks.chunk_ids[chunk_index]));
  if (!measure.is_series()) origin.pop_back();
  origin.resize(origin.size() + measure.dimensions.size());
  return origin;
}

// Returns HADDR_UNDEF unless the chunk at `chunk_index` is allocated and uncompressed.
haddr_t get_chunk_address(hid_t dataset, const Measure& measure, const ChunkLayout& chunks,
                          std::size_t chunk_index) {
  haddr_t address = HADDR_UNDEF;
  hsize_t byte_count = 0;
  unsigned filter_mask = 0;
  check_call(H5Dget_chunk_info_by_coord(dataset,
                                        get_chunk_origin(measure, chunks, chunk_index).data(),
                                        &filter_mask, &address, &byte_count));
  return byte_count == chunks.get_values_per_chunk() * sizeof(double) ? address : HADDR_UNDEF;
}

}  // namespace

std::vector<hsize_t> get_chunk_shape(const Measure& measure, const ChunkLayout& chunks) {
  auto shape = std::ranges::to<std::vector<hsize_t>>(chunks.extents);
  if (measure.is_series()) shape.push_back(chunks.step_extent);
  for (const Dimension& dimension : measure.dimensions) shape.push_back(dimension.labels.size());
  return shape;
}

ArrayStorage allocate_chunks(hid_t dataset, const Measure& measure,
                             std::shared_ptr<const ChunkLayout> chunks) {
  const std::vector nan_values(chunks->get_values_per_chunk(), std::nan(""));
  std::vector<std::uint64_t> addresses(chunks->chunk_ids.size());
  // Write in reverse order, so that HDF5's linear address lookup always matches the first chunk.
  for (std::size_t chunk_index = addresses.size(); chunk_index-- > 0;) {
    check_call(H5Dwrite_chunk(dataset, H5P_DEFAULT, 0,
                              get_chunk_origin(measure, *chunks, chunk_index).data(),
                              nan_values.size() * sizeof(double), nan_values.data()));
    addresses[chunk_index] = get_chunk_address(dataset, measure, *chunks, chunk_index);
    if (addresses[chunk_index] == HADDR_UNDEF)
      throw std::runtime_error(std::format("HDF5 did not allocate chunk {} of the array '{}'",
                                           chunk_index, measure.name));
  }
  return {0, std::move(chunks), std::move(addresses)};
}

void resolve_chunk_addresses(hid_t dataset, const Measure& measure, ArrayStorage& storage) {
  const ChunkLayout& chunks = *storage.chunks;
  const Handle creation_properties(H5Dget_create_plist(dataset));
  const std::vector<hsize_t> expected_shape = get_chunk_shape(measure, chunks);
  std::vector<hsize_t> shape(expected_shape.size());
  bool is_valid = H5Pget_layout(creation_properties) == H5D_CHUNKED &&
                  H5Pget_nfilters(creation_properties) == 0 &&
                  H5Pget_chunk(creation_properties, static_cast<int>(shape.size()), shape.data()) ==
                      std::ssize(shape) &&
                  shape == expected_shape &&
                  H5Tequal(Handle(H5Dget_type(dataset)), H5T_NATIVE_DOUBLE) > 0 &&
                  storage.addresses.size() == chunks.chunk_ids.size();
  // Chunk addresses include the user block size only in newer HDF5 versions.
  const hsize_t user_block_size = hdf5::get_user_block_size(Handle(H5Iget_file_id(dataset)));
  const auto has_stored_address = [&](std::size_t index) {
    const haddr_t address = get_chunk_address(dataset, measure, chunks, index);
    return address == storage.addresses[index] ||
           address == user_block_size + storage.addresses[index];
  };
  if (is_valid && (chunks.chunk_ids.empty() ||
                   (has_stored_address(0) && has_stored_address(chunks.chunk_ids.size() - 1)))) {
    for (std::uint64_t& address : storage.addresses) address += user_block_size;
    return;
  }
  if (user_block_size > 0)
    throw std::runtime_error(
        "another program has rewritten it with a user block; remove that with h5unjam");
  for (std::size_t chunk_index = 0; chunk_index < chunks.chunk_ids.size() && is_valid;
       ++chunk_index)
    is_valid = (storage.addresses[chunk_index] =
                    get_chunk_address(dataset, measure, chunks, chunk_index)) != HADDR_UNDEF;
  if (!is_valid)
    throw std::runtime_error("another program has rewritten its array '" + measure.name + "'");
}

std::string serialize_chunk_table(const std::vector<ArrayStorage>& arrays) {
  Json json = {{"chunks", Json::array()}, {"arrays", Json::array()}};
  std::map<const ChunkLayout*, std::size_t> layout_indices;
  for (const ArrayStorage& array : arrays) {
    Json& entry = json["arrays"].emplace_back();
    if (!array.chunks) continue;
    if (layout_indices.emplace(array.chunks.get(), layout_indices.size()).second)
      json["chunks"].push_back(*array.chunks);
    entry = {{"chunks", layout_indices[array.chunks.get()]}, {"addresses", array.addresses}};
  }
  std::string bytes;
  Json::to_cbor(json, bytes);
  return bytes;
}

std::vector<ArrayStorage> deserialize_chunk_table(std::string_view bytes) try {
  const Json json = Json::from_cbor(bytes);
  std::vector<std::shared_ptr<const ChunkLayout>> layouts;
  for (const Json& chunks : json.at("chunks"))
    layouts.push_back(std::make_shared<const ChunkLayout>(chunks.get<ChunkLayout>()));
  std::vector<ArrayStorage> arrays;
  for (const Json& entry : json.at("arrays")) {
    arrays.push_back(entry.is_null()
                         ? ArrayStorage()
                         : ArrayStorage{0, layouts.at(entry.at("chunks")), entry.at("addresses")});
  }
  return arrays;
} catch (const std::exception& error) {
  throw std::runtime_error(std::string("its chunk table is damaged: ") + error.what());
}

}  // namespace lexsweep
