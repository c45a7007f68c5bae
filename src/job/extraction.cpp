// Model files retain their paths relative to the model's directory, since scripts reference each
// other by relative path. If a path starts with `..`, the model's directory is nested by the
// required number of levels, and the model's `directory` key names it.
//
// An input file's name is a parameter value, and therefore part of the study. The extracted job
// retains that name, and its `paths` key maps the name to the extracted path.
#include "job/extraction.hpp"

#include <algorithm>
#include <format>
#include <ranges>

#include "job/yaml_writer.hpp"
#include "lexsweep/text.hpp"

namespace lexsweep {
namespace {

constexpr std::ptrdiff_t max_parent_levels = 64;

Path normalize_name(const std::string& name) {
  if (name.contains('\0')) throw InputError("the name of a stored file has a null character");
  const Path path = Path(name).lexically_normal();
  return path.is_absolute() ? path.filename() : path;
}

std::ptrdiff_t count_parent_levels(const Path& normalized) {
  return std::ranges::count(normalized, "..");
}

bool is_reserved(const Path& path) {
  return path == "job.yaml" || path == "versions.txt" ||
         path.string().starts_with("earlier-job-") || *path.begin() == "inputs";
}

// Returns a copy of the job `root` with `overrides`, from --set and --seeds, applied.
Node::Pointer apply_overrides(Node::Pointer root, const StringList& overrides) {
  const auto remove_entry = [](const Node::Pointer& map, const char* key, const std::string& name) {
    const Node* block = map->find_value(key);
    return block == nullptr
               ? map
               : copy_with_entry(map.get(), key, copy_with_entry(block, name, nullptr));
  };
  for (const std::string& assignment : overrides) {
    const std::size_t separator_index = assignment.find('=');
    const std::string name = assignment.substr(0, separator_index),
                      text = assignment.substr(separator_index + 1);
    if (name == "seeds") {
      root = copy_with_entry(root.get(), name, parse_yaml("--seeds", text, false));
      continue;
    }
    root = copy_with_entry(
        root.get(), "parameters",
        copy_with_entry(root->find_value("parameters"), name, make_scalar_node(text)));
    root = remove_entry(root, "derived", name);
    const Node* sweep = root->find_value("sweep");
    if (const Node* axis = sweep != nullptr ? sweep->find_value(fold_case(name)) : nullptr;
        axis != nullptr && axis->find_value("cases") == nullptr)
      root = remove_entry(root, "sweep", name);
    const Node* search = root->find_value("search");
    if (const Node* search_parameters =
            search != nullptr ? search->find_value("parameters") : nullptr) {
      const auto remaining_parameters = std::make_shared<Node>(
          search_parameters->is_map() ? *copy_with_entry(search_parameters, name, nullptr)
                                      : *search_parameters);
      std::erase_if(remaining_parameters->items, [&](const Node::Pointer& item) {
        return fold_case(item->text) == fold_case(name);
      });
      root = copy_with_entry(root.get(), "search",
                             copy_with_entry(search, "parameters", remaining_parameters));
    }
  }
  return root;
}

class Extractor {
 public:
  explicit Extractor(const Study& study) : study_(study) {}

  Extraction extract_files() && {
    const Node::Pointer root = parse_yaml("its job", study_.job.text);
    model_ = std::make_shared<Node>(root->get_required_value("model"));
    add_model_files();
    for (const auto& [name, contents] : study_.inputs)
      input_paths_[name] = add_input(name, contents);
    const auto earlier_names = std::make_shared<Node>();
    earlier_names->kind = Node::Kind::list;
    for (const JobRecord& job : study_.earlier_jobs) {
      if (job.is_superseded) continue;
      const std::string name = std::format("earlier-job-{}.yaml", earlier_names->items.size() + 1);
      add_job(name, job, nullptr);
      earlier_names->items.push_back(make_scalar_node(name));
    }
    add_job("job.yaml", study_.job, earlier_names->items.empty() ? nullptr : earlier_names);
    return std::move(result_);
  }

 private:
  void add_model_files() {
    Inputs::Files files = study_.model_files;
    files.erase(command_entry);
    if (model_->find_value("source") != nullptr) replace_sources_with_snapshot(files);
    std::erase_if(files, [&](const auto& file) {
      const bool is_digest = file.second.starts_with("xxh128:");
      if (is_digest)
        result_.warnings.push_back(std::format(
            "'{}' is compiled, so only its checksum is recorded. Build it from its source.",
            file.first));
      return is_digest;
    });
    std::ptrdiff_t depth = 0;
    bool has_reserved_name = false;
    for (const std::string& name : files | std::views::keys) {
      depth = std::max(depth, count_parent_levels(normalize_name(name)));
      has_reserved_name |= is_reserved(normalize_name(name));
    }
    if (depth > max_parent_levels)
      throw InputError("the path of a model file has too many '..' components");
    Path directory = depth > 0 || has_reserved_name ? "model" : "";
    for (std::ptrdiff_t level = 0; level < depth; ++level) directory /= "_";
    for (const auto& [name, contents] : files)
      result_.files[(directory / normalize_name(name)).lexically_normal()] = contents;
    if (!model_->is_map()) return;
    // The directory must exist even if it is empty.
    if (!directory.empty()) result_.files.try_emplace(directory / ".keep");
    model_ = copy_with_entry(model_.get(), "directory",
                             directory.empty() ? nullptr : make_scalar_node(directory));
    for (const char* key : {"python", "command", "files"}) {
      if (const Node* value = model_->find_value(key))
        model_ =
            copy_with_entry(model_.get(), key,
                            make_paths_relative(*value, files, key == std::string_view("command")));
    }
  }

  // An in-memory function is recorded as the texts under `source`, but runs from its snapshot.
  void replace_sources_with_snapshot(Inputs::Files& files) {
    const std::string name = Path(model_->get_required_value("python").text).filename();
    std::string listing = std::format(
        "The functions and values of the model. The job runs their snapshot, {}.\n", name);
    for (const Node* entry : model_->find_value("source")->to_node_list()) {
      const StringList texts = entry->get_strings("source");
      if (texts.size() != 2) entry->throw_error("'source' is malformed");
      files.erase(texts[0]);
      listing += std::format("\n# {}\n{}", texts[0], texts[1]);
    }
    files["model-source.txt"] = listing;
    if (study_.model_snapshot.empty()) {
      result_.warnings.emplace_back(
          "An earlier lexsweep recorded only checksums of the function's values, so job.yaml "
          "cannot run it.");
    } else {
      files[name] = study_.model_snapshot;
    }
  }

  // Replaces each absolute path of a recorded file with its recorded name.
  static Node::Pointer make_paths_relative(const Node& value, const Inputs::Files& files,
                                           bool is_command) {
    const auto result = std::make_shared<Node>();
    result->kind = Node::Kind::list;
    StringList arguments = value.get_strings("a path");
    if (is_command && !value.is_list())
      arguments = StringList(std::from_range,
                             split_words(value.text) | std::views::transform([](auto argument) {
                               return std::string(argument);
                             }));
    for (std::string& argument : arguments) {
      Path best_match;  // the longest recorded path that is a suffix of `argument`
      for (const std::string& name : files | std::views::keys) {
        const Path path = normalize_name(name);
        const std::string suffix = "/" + path.string().substr(3 * count_parent_levels(path));
        if (argument.starts_with('/') && argument.ends_with(suffix) &&
            path.string().size() > best_match.string().size())
          best_match = path;
      }
      // Prefix the program with "./" to prevent a PATH lookup.
      if (!best_match.empty())
        argument = is_command && &argument == arguments.data() ? "." / best_match : best_match;
      result->items.push_back(make_scalar_node(argument));
    }
    return value.is_list() || is_command ? result : result->items.front();
  }

  // Adds an input file and returns its path. The path is `name`, unless that is reserved, in use or
  // outside the output directory.
  Path add_input(const std::string& name, const std::string& contents) {
    Path path = Path(name).lexically_normal();
    const auto existing = result_.files.find(path);
    if (path != normalize_name(name) || count_parent_levels(path) > 0 || is_reserved(path) ||
        (existing != result_.files.end() && existing->second != contents)) {
      const Path file_name = path.filename();
      path = Path("inputs") / std::to_string(++relocated_count_) /
             (file_name == ".." || file_name.empty() ? "file" : file_name);
    }
    result_.files[path] = contents;
    return path;
  }

  void add_job(const std::string& name, const JobRecord& job, Node::Pointer earlier_names) {
    const Node::Pointer original = parse_yaml("its job", job.text);
    std::map<std::string, Path> paths = input_paths_;
    for (const auto& [table, contents] : job.tables) paths[table] = add_input(table, contents);
    const auto relocated_paths = std::make_shared<Node>();
    relocated_paths->kind = Node::Kind::map;
    for (const auto& [input, path] : paths) {
      if (input != path.string())
        relocated_paths->entries.push_back({make_scalar_node(input), make_scalar_node(path)});
    }
    if (const Node* sweep = original->find_value("sweep")) {
      for (const Node::Entry& axis : sweep->entries) {
        if (const Node* table = axis.value->find_value("points");
            table != nullptr && !job.tables.contains(table->text))
          result_.warnings.push_back(
              std::format("An earlier lexsweep did not record the table '{}'. 'lexsweep export' "
                          "prints its points.",
                          table->text));
      }
    }
    Node::Pointer root = apply_overrides(original, job.overrides);
    root = copy_with_entry(root.get(), "model", model_);
    // Set an absolute default path explicitly, since the script may compute it from `__file__`,
    // which extraction changes.
    for (const auto& [parameter, value] : study_.space.fixed) {
      const Setting* default_setting = find_by_name(study_.defaults, parameter);
      const std::string text = to_text(value);
      if (default_setting != nullptr && default_setting->value == value && text.starts_with('/') &&
          study_.inputs.contains(text))
        root = copy_with_entry(
            root.get(), "parameters",
            copy_with_entry(root->find_value("parameters"), parameter, make_scalar_node(text)));
    }
    root = copy_with_entry(root.get(), "paths",
                           relocated_paths->entries.empty() ? nullptr : relocated_paths);
    root = copy_with_entry(root.get(), "earlier_jobs", std::move(earlier_names));
    // If the tree is unchanged, use the original text to preserve its comments.
    const std::string text = format_yaml(*root);
    result_.files[name] = text == format_yaml(*original) ? job.text : text;
  }

  const Study& study_;
  Node::Pointer model_;
  std::map<std::string, Path> input_paths_;  // by name
  std::size_t relocated_count_ = 0;
  Extraction result_;
};

}  // namespace

Extraction extract_study(const Study& study) { return Extractor(study).extract_files(); }

}  // namespace lexsweep
