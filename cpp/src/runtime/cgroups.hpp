// The limits that Linux's control groups put on this process. A container sets them on the root of
// its view, and Slurm and systemd on a nested group. The limits of a group's ancestors apply too.
#pragma once

#include <limits>
#include <string>

namespace effclust {

constexpr double kUnlimited = std::numeric_limits<double>::infinity();

// Word number `skip` after `key`, on the first line of a file that starts with `key`. A missing
// file, as on any system but Linux, and a word such as "max" or "-1" give `absent`.
double read_number(const std::string& path, const std::string& key = "", int skip = 0,
                   double absent = kUnlimited);

// `root` is the folder that holds proc/ and sys/.
double cgroup_cores(const std::string& root = "/");
double cgroup_free_bytes(const std::string& root = "/");

}  // namespace effclust
