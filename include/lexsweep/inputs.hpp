#pragma once

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <functional>
#include <initializer_list>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>
#include <typeinfo>
#include <utility>
#include <vector>

namespace lexsweep {

// The contents of a job's input files. Models read input only through this class, never from the
// file system.
class Inputs {
 public:
  using Files = std::map<std::string, std::string, std::less<>>;

  // `files` maps file names to contents, and must outlive this object.
  explicit Inputs(const Files& files) : files_(files) {}

  // Returns the contents of the input file `name`. Throws std::logic_error if there is no such
  // file.
  const std::string& contents(std::string_view name) const;

  // Returns the cached result of `make_value`, which is called once per Inputs object for each type
  // `T` and `key`. Thread-safe.
  template <class T, class Make>
  const T& prepared(std::initializer_list<std::string_view> key, Make make_value) const {
    // Most calls repeat the previous `key`. A thread-local cache avoids contention on `mutex_` when
    // many threads execute short runs.
    thread_local struct {
      std::uint64_t owner_id = 0;
      std::vector<std::string> key;
      const T* value = nullptr;
    } last_lookup;
    if (last_lookup.owner_id == id_ && std::ranges::equal(key, last_lookup.key))
      return *last_lookup.value;

    std::string cache_key = typeid(T).name();
    for (const std::string_view part : key) cache_key.append(1, '\0').append(part);

    const std::scoped_lock lock(mutex_);
    std::shared_ptr<const void>& cached_value = cache_[cache_key];
    if (!cached_value) cached_value = std::make_shared<const T>(make_value());
    last_lookup = {id_, {key.begin(), key.end()}, static_cast<const T*>(cached_value.get())};
    return *last_lookup.value;
  }

 private:
  static inline std::atomic<std::uint64_t> instance_count_ = 0;
  const std::uint64_t id_ = ++instance_count_;  // unique, unlike the object's address
  const Files& files_;
  mutable std::recursive_mutex mutex_;
  mutable std::map<std::string, std::shared_ptr<const void>> cache_;
};

}  // namespace lexsweep
