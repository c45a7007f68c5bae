#pragma once

#include "results/hdf5.hpp"
#include "results/layout.hpp"

// The table of chunk addresses in a results file. HDF5 1.10 looks up a chunk's address by a linear
// scan of the preceding chunks, so lexsweep stores the addresses itself.
namespace lexsweep {

// Returns the HDF5 chunk dimensions for the dataset of `measure`.
std::vector<hsize_t> get_chunk_shape(const Measure& measure, const ChunkLayout& chunks);

// Allocates every chunk in `chunks`, fills it with NaN, and returns the chunk addresses.
ArrayStorage allocate_chunks(hid_t dataset, const Measure& measure,
                             std::shared_ptr<const ChunkLayout> chunks);

// Validates `storage` against `dataset`, and converts its addresses to file offsets. Looks up the
// addresses again if another program has moved the chunks. Throws std::runtime_error if the chunk
// shape, type or filters have changed.
void resolve_chunk_addresses(hid_t dataset, const Measure& measure, ArrayStorage& storage);

// Encodes the chunk table of `arrays` as CBOR. The encoding is part of the results format.
std::string serialize_chunk_table(const std::vector<ArrayStorage>& arrays);
// Decodes the output of serialize_chunk_table. Throws std::runtime_error if `bytes` is corrupt.
std::vector<ArrayStorage> deserialize_chunk_table(std::string_view bytes);

}  // namespace lexsweep
