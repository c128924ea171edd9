#pragma once

#include <span>

namespace gibbous {

/// What prediction needs of the module that holds a response: in each cluster from 0 to K, the last being
/// new, an unassigned item's response is a Student t. It is valid after Module::resume(), until the next
/// change.
class ResponseModel {
 public:
  struct Noise {
    double scale, freedom;
  };

  /// NaN if it is missing.
  virtual double observed(int item) const = 0;
  /// Writes the centre of the item's response in each cluster.
  virtual void locate(int item, std::span<double> locations) const = 0;
  virtual Noise noise(int cluster) const = 0;

 protected:
  ~ResponseModel() = default;
};

}  // namespace gibbous
