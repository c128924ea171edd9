// Copies plain data to or from one list of numbers, so that what a chain has learned can reach a chain in
// another process. A class takes part by listing its members: void visit(Archive& a) { a(first_, second_); }
#pragma once

#include <Eigen/Core>
#include <algorithm>
#include <span>
#include <type_traits>
#include <vector>

#include "core/checks.hpp"

namespace gibbous {

class Archive {
 public:
  template <class Data>
  static std::vector<double> pack(Data& data) {
    Archive archive;
    archive(data);
    return std::move(archive.written_);
  }
  template <class Data>
  static void unpack(std::span<const double> packed, Data& data) {
    Archive archive;
    archive.unread_ = packed, archive.reading_ = true;
    archive(data);
    expect(archive.unread_.empty());
  }

  template <class... Parts>
  void operator()(Parts&... parts) {
    (copy(parts), ...);
  }
  /// A number that must be the same for the reader as it was for the writer.
  void agree(Eigen::Index number) {
    Eigen::Index written = number;
    copy(written);
    expect(written == number);
  }

 private:
  static void expect(bool holds) { require(holds, "the tuning was not made for this model"); }

  void copy(double* values, std::size_t n) {
    if (!reading_) return void(written_.insert(written_.end(), values, values + n));
    expect(n <= unread_.size());
    std::copy_n(unread_.data(), n, values);
    unread_ = unread_.subspan(n);
  }

  template <class Part>
  void copy(Part& part) {
    if constexpr (std::is_arithmetic_v<Part> || std::is_enum_v<Part>) {
      auto value = static_cast<double>(part);
      copy(&value, 1);
      part = static_cast<Part>(value);
    } else if constexpr (std::is_base_of_v<Eigen::PlainObjectBase<Part>, Part>) {
      Eigen::Index rows = part.rows(), columns = part.cols();
      (*this)(rows, columns);
      part.resize(rows, columns);
      copy(part.data(), part.size());
    } else {
      part.visit(*this);
    }
  }

  template <class Item>
  void copy(std::vector<Item>& items) {
    if constexpr (std::is_default_constructible_v<Item>) {
      std::size_t size = items.size();
      copy(size);
      items.resize(size);
    } else {
      agree(std::ssize(items));
    }
    for (Item& item : items) copy(item);
  }

  std::vector<double> written_;
  std::span<const double> unread_;
  bool reading_ = false;
};

}  // namespace gibbous
