#include "runtime/cgroups.hpp"

#include <algorithm>
#include <cmath>
#include <fstream>
#include <sstream>

namespace effclust {
namespace {

// The least `limit(folder)` over this process's group and its ancestors. `controller` names a
// hierarchy of version 1, and is empty for version 2.
template <class Limit>
double tightest(const std::string& root, const std::string& controller, const Limit& limit) {
  const std::string mount = root + "sys/fs/cgroup/" + controller;
  double least = kUnlimited;
  std::ifstream groups(root + "proc/self/cgroup");
  for (std::string id, controllers, path; std::getline(groups, id, ':') &&
                                          std::getline(groups, controllers, ':') &&
                                          std::getline(groups, path);) {
    if (("," + controllers + ",").find("," + controller + ",") == std::string::npos) continue;
    if (path.empty() || path.back() != '/') path += '/';
    for (std::size_t slash = 0; slash != std::string::npos; slash = path.find('/', slash + 1)) {
      least = std::min(least, limit(mount + path.substr(0, slash + 1)));
    }
  }
  return least;
}

// The kernel can drop cached files to make room, but not private or shared memory.
double free_bytes(const std::string& folder, const char* limit_file, const char* private_key,
                  const char* shared_key) {
  const double limit = read_number(folder + limit_file);
  if (limit > 0x1p62) return kUnlimited;  // Version 1 writes the largest number for "none".
  const auto used = [&](const char* key) { return read_number(folder + "memory.stat", key, 0, 0); };
  return limit - used(private_key) - used(shared_key);
}

}  // namespace

double read_number(const std::string& path, const std::string& key, int skip, double absent) {
  std::ifstream file(path);
  for (std::string line; std::getline(file, line);) {
    if (line.rfind(key, 0) != 0) continue;
    std::istringstream words(line.substr(key.size()));
    double value = -1;
    for (int word = 0; word <= skip; ++word) words >> value;
    return words && value >= 0 ? value : absent;
  }
  return absent;
}

double cgroup_cores(const std::string& root) {
  const auto version_1 = [](const std::string& folder) {
    return read_number(folder + "cpu.cfs_quota_us") /
           read_number(folder + "cpu.cfs_period_us", "", 0, 1);
  };
  const auto version_2 = [](const std::string& folder) {
    return read_number(folder + "cpu.max") / read_number(folder + "cpu.max", "", 1, 1);
  };
  return std::ceil(std::min(tightest(root, "cpu", version_1), tightest(root, "", version_2)));
}

double cgroup_free_bytes(const std::string& root) {
  const auto version_1 = [](const std::string& folder) {
    return free_bytes(folder, "memory.limit_in_bytes", "total_rss ", "total_shmem ");
  };
  const auto version_2 = [](const std::string& folder) {
    return free_bytes(folder, "memory.max", "anon ", "shmem ");
  };
  return std::min(tightest(root, "memory", version_1), tightest(root, "", version_2));
}

}  // namespace effclust
