#pragma once

// The words in a ledger's events, which its writer and its readers must agree on.
namespace accelscope::trace::ledger {

// An allocation event's name is an account. Its text is the kind of memory, and these are its
// attributes.
constexpr const char* kLayer = "layer";
constexpr const char* kLibrary = "library";
constexpr const char* kKernel = "kernel";

// The layers.
constexpr const char* kDevice = "device";  ///< These add up to the driver's figure.
constexpr const char* kInside = "inside";  ///< These split a framework's cache. The rest is cached.
constexpr const char* kApart = "apart";
constexpr const char* kAbout = "about";  ///< No memory. The latest one has the attributes below.

constexpr const char* kDeviceId = "device";
constexpr const char* kPid = "pid";
constexpr const char* kBasis = "basis";
constexpr const char* kReconciled = "reconciled";
constexpr const char* kLate = "late";

// Kinds that have a meaning of their own.
constexpr const char* kUnexplained = "unexplained";
constexpr const char* kTensors = "tensors";
constexpr const char* kFragmented = "fragmented";
constexpr const char* kCached = "cached";
constexpr const char* kPoolCache = "pool cache";
constexpr const char* kRounding = "rounding";
constexpr const char* kFramework = "PyTorch";

// Instants. A failure has kLibrary, the attributes below, and one for each other process.
constexpr const char* kFailed = "allocation failed";
constexpr const char* kRecovered = "allocation succeeded after all";
constexpr const char* kAsked = "asked";
constexpr const char* kFree = "free";
constexpr const char* kProcessPrefix = "process ";

}  // namespace accelscope::trace::ledger
