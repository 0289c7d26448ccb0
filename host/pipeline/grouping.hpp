#pragma once

#include "formats/table/table.hpp"
#include "host/cpu/key_table.hpp"
#include "host/fs/inputs.hpp"
#include "host/merge/finisher.hpp"
#include "host/pipeline/sink_chain.hpp"
#include "kernels/gpu.hpp"

namespace gpumr {

/// What sets one grouping job apart from another: all else is the same engine. All threads share one.
class grouping {
 public:
  virtual ~grouping() = default;

  [[nodiscard]] virtual table_request request() const = 0;
  [[nodiscard]] virtual const job_finisher& finisher() const = 0;

  /// What the user should know about these options.
  [[nodiscard]] virtual std::optional<std::string> warning() const { return std::nullopt; }
  /// A digest of what it read besides its input, which all shards of a job must agree on.
  [[nodiscard]] virtual u64 fingerprint() const { return 0; }

  [[nodiscard]] virtual std::unique_ptr<backend> make_cpu_backend(const key_table_options& table, workspace& space,
                                                                  run_sink& sink) const = 0;
  /// What the kernels run; none if only the CPU can.
  [[nodiscard]] virtual std::optional<decltype(gpu_options::work)> gpu_work() const { return std::nullopt; }

  /// Adds the host stages that come before a back end.
  virtual void add_stages(sink_chain& /*chain*/, backend_choice /*before*/, workspace& /*space*/) const {}
  /// A stage that every run passes, from any thread; or null.
  [[nodiscard]] virtual std::unique_ptr<run_sink> make_run_stage(run_sink& /*next*/) const { return nullptr; }
  /// Throws for a fault in the input that shows only once every split has been read.
  virtual void check_all_read(const std::vector<input_file>& /*files*/) const {}
};

}  // namespace gpumr
