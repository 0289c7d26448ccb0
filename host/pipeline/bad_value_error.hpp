#pragma once

#include "core/message.hpp"

namespace gpumr {

/// A cell that is no value of its type. Only the pipeline can tell whether its row may be a header.
class bad_value_error : public row_error {
 public:
  using row_error::row_error;
};

}  // namespace gpumr
