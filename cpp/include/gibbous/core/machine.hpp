// What the machine lets this process use. machine.cpp holds all of the library's calls to the system for it.
#pragma once

#include <string>

namespace gibbous {

/// The limits of a process's Linux control groups, of either version, and of all the groups above them.
/// Each is infinite where there is none, as on other systems.
struct GroupLimits {
  double bytes;
  double cores;  ///< CPU seconds in each second
};

/// `root` stands for "/", and lets a test lay out the system's files.
GroupLimits group_limits(const std::string& root = "");

/// The least of the machine's memory, the control groups', and the process's address space.
double usable_bytes();

}  // namespace gibbous
