// Reads the job scheduler's two tables: step times by profile, and a trace of jobs.

#pragma once

#include <ballast/io/text/read_file.hpp>
#include <ballast/io/text/table.hpp>
#include <ballast/job_scheduler/simulator.hpp>

#include <algorithm>
#include <climits>
#include <filesystem>
#include <functional>
#include <map>
#include <set>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace ballast::io {

using profile_table = std::map<std::string, job_profile, std::less<>>;

namespace detail {

/// A cursor over the rows of a table whose columns are known by name, in any order.
class named_columns {
public:
  named_columns(std::string_view text, std::string_view file,
                std::initializer_list<std::string_view> names)
      : lines_(text, file) {
    std::string wanted;
    for (const std::string_view name : names) {
      wanted += (wanted.empty() ? "" : ", ") + std::string(name);
    }
    start_ = find_table(lines_, [&](const row& fields) {
      const auto is_there = [&](std::string_view name) {
        return find_column(fields, {name}).has_value();
      };
      return std::count_if(names.begin(), names.end(), is_there) > 1;
    });
    if (!start_.header) {
      throw parse_error(file, 0, "no header names the columns " + wanted);
    }
    for (const std::string_view name : names) {
      const std::optional<std::size_t> column = find_column(*start_.header, {name});
      if (!column) {
        fail("the header has no column " + quote(name) + "; it needs " + wanted);
      }
      for (std::size_t later = *column + 1; later < start_.header->size(); ++later) {
        if (lower_case((*start_.header)[later]) == name) {
          fail("the header has two columns " + quote(name));
        }
      }
      columns_[name] = *column;
    }
  }

  /// Passes over Markdown's code fences and the rule under its tables' headers.
  bool next() {
    while (read_table_row(lines_, start_, fields_)) {
      if (!skip_any(lines_.line(), "`~|-: \t").empty()) {
        return true;
      }
    }
    return false;
  }

  [[noreturn]] void fail(const std::string& cause) const { lines_.fail(cause); }

  std::string_view text(const char* name) const {
    const std::string_view field = fields_[columns_.at(name)];
    if (field.empty()) {
      fail(std::string("the column '") + name + "' is empty");
    }
    return field;
  }

  double amount(const char* name) const {
    return read_amount(lines_, text(name), start_.separator, name);
  }

  int count(const char* name) const {
    const std::int64_t value = read_whole_number(lines_, text(name), name);
    if (value < 1 || value > INT_MAX) {
      fail(std::string("the ") + name + " " + quote(text(name)) + " is not from 1 to 2^31 - 1");
    }
    return static_cast<int>(value);
  }

private:
  line_reader lines_;
  table_start start_;
  row fields_;
  std::map<std::string_view, std::size_t> columns_;
};

/// Whether a name, written to a table, would stay one cell of text.
inline bool is_plain_name(std::string_view name) {
  const auto is_special = [](unsigned char c) {
    return c < ' ' || c == '"';
  };
  return name.find_first_of("=+-@") != 0 && std::none_of(name.begin(), name.end(), is_special);
}

}  // namespace detail

/// Parses the columns profile, gpus, nodes and step_s. Each row is one observed step.
inline profile_table parse_profiles(std::string_view text, std::string_view name) {
  profile_table profiles;
  for (detail::named_columns row(text, name, {"profile", "gpus", "nodes", "step_s"}); row.next();) {
    try {
      profiles[std::string(row.text("profile"))].observe(row.count("gpus"), row.count("nodes"),
                                                         row.amount("step_s"));
    } catch (const std::invalid_argument& fault) {
      row.fail(fault.what());
    }
  }
  if (profiles.empty()) {
    throw parse_error(name, 0, "the file holds no profiles");
  }
  return profiles;
}

/// Parses the columns job, submit_s, profile, gpus and steps. The jobs point into `profiles`. A job
/// that asks for more than `max_gpus` is refused here, where its line is known.
inline std::vector<traced_job> parse_jobs(std::string_view text, std::string_view name,
                                          const profile_table& profiles, int max_gpus = INT_MAX) {
  std::vector<traced_job> jobs;
  std::set<std::string_view> names;
  detail::named_columns row(text, name, {"job", "submit_s", "profile", "gpus", "steps"});
  while (row.next()) {
    const std::string_view job = row.text("job");
    if (!detail::is_plain_name(job)) {
      row.fail("the name " + quote(job) +
               " starts like a formula, or holds a quote or a control character");
    }
    if (!names.insert(job).second) {
      row.fail("there is already a job " + quote(job));
    }
    const auto profile = profiles.find(row.text("profile"));
    if (profile == profiles.end()) {
      row.fail("the profile " + quote(row.text("profile")) + " is unknown");
    }
    const int gpus = row.count("gpus");
    if (gpus > max_gpus) {
      row.fail("the job " + quote(job) + " needs " + std::to_string(gpus) +
               " GPUs, but the cluster has " + std::to_string(max_gpus));
    }
    jobs.push_back({std::string(job), row.amount("submit_s"), &profile->second, gpus,
                    static_cast<double>(row.count("steps"))});
  }
  if (jobs.empty()) {
    throw parse_error(name, 0, "the file holds no jobs");
  }
  return jobs;
}

/// These read a file or a pipe. They throw std::system_error if it cannot be read, and parse_error
/// for bad content.
inline profile_table read_profiles(const std::filesystem::path& path) {
  return parse_profiles(read_file(path), path.string());
}

inline std::vector<traced_job> read_jobs(const std::filesystem::path& path,
                                         const profile_table& profiles, int max_gpus = INT_MAX) {
  return parse_jobs(read_file(path), path.string(), profiles, max_gpus);
}

}  // namespace ballast::io
