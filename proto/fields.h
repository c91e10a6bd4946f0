#ifndef BEZMAP_PROTO_FIELDS_H_
#define BEZMAP_PROTO_FIELDS_H_

#include <vector>

#include "core/base/matrix.h"
#include "google/protobuf/repeated_field.h"

// Copies between repeated fields and the core's containers.

namespace bezmap {

using Doubles = google::protobuf::RepeatedField<double>;

inline Eigen::Map<const Vector> ViewOf(const Doubles& field) {
  return {field.data(), field.size()};
}

// Whole rows of `width` entries.
inline Eigen::Map<const Matrix> RowsOf(const Doubles& field, Index width) {
  return {field.data(), field.size() / width, width};
}

// An Answer or a Sample has one intercept, or several, or none.
template <typename Message>
Vector InterceptsOf(const Message& message) {
  return message.has_intercept() ? Vector::Constant(1, message.intercept())
                                 : Vector(ViewOf(message.intercepts()));
}

template <typename Message>
void SetIntercepts(const Vector& intercepts, Message& message) {
  if (intercepts.size() == 1) {
    message.set_intercept(intercepts[0]);
  } else {
    message.mutable_intercepts()->Assign(intercepts.begin(), intercepts.end());
  }
}

template <typename Field>
auto ListOf(const Field& field) {
  return std::vector(field.begin(), field.end());
}

template <typename Range, typename Field>
void Assign(const Range& range, Field* field) {
  field->Assign(range.data(), range.data() + range.size());
}

}  // namespace bezmap

#endif  // BEZMAP_PROTO_FIELDS_H_
