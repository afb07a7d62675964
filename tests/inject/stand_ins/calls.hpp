#pragma once

#include "driver.hpp"

namespace stand_in {

extern std::atomic<std::uint32_t> last_correlation;
extern thread_local std::uint32_t runtime_correlation;

inline CUcontext context() { return reinterpret_cast<CUcontext>(&last_correlation); }

/// Tells the tool of a call's entry, and of its exit.
class Call {
 public:
  Call(CUpti_CallbackDomain domain, CUpti_CallbackId id, const char* name, const void* parameters,
       const char* symbol = nullptr)
      : domain_(domain), id_(id) {
    data_.functionName = name;
    data_.symbolName = symbol;
    data_.functionParams = parameters;
    data_.functionReturnValue = &result;
    data_.context = context();
    data_.correlationId = runtime_correlation != 0 ? runtime_correlation : ++last_correlation;
    tell(CUPTI_API_ENTER);
  }
  Call(const Call&) = delete;
  Call& operator=(const Call&) = delete;
  ~Call() { end(); }

  /// The tool may have changed the result.
  CUresult end() {
    if (data_.callbackSite != CUPTI_API_EXIT) tell(CUPTI_API_EXIT);
    return result;
  }

  [[nodiscard]] std::uint32_t correlation() const { return data_.correlationId; }

  CUresult result = CUDA_SUCCESS;

 private:
  void tell(CUpti_ApiCallbackSite site) {
    data_.callbackSite = site;
    if (const Tool* tool = stand_in_tool) tool->on_call(domain_, id_, &data_);
  }

  CUpti_CallbackDomain domain_;
  CUpti_CallbackId id_;
  CUpti_CallbackData data_{};
};

}  // namespace stand_in

#define DRIVER_CALL_OF(symbol, name, ...)                                                \
  name##_params parameters{__VA_ARGS__};                                                 \
  stand_in::Call call(CUPTI_CB_DOMAIN_DRIVER_API, CUPTI_DRIVER_TRACE_CBID_##name, #name, \
                      &parameters, symbol)
#define DRIVER_CALL(...) DRIVER_CALL_OF(nullptr, __VA_ARGS__)
