#pragma once

// Where the commands are. The CMake package says, or else a header made on installing.
#if !defined(ACCELSCOPE_PROGRAM_DIR) && __has_include("accelscope/program_dir.h")
#include "accelscope/program_dir.h"
#endif
#ifndef ACCELSCOPE_PROGRAM_DIR
#define ACCELSCOPE_PROGRAM_DIR ""
#endif
