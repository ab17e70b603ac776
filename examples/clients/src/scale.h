#pragma once

#define SCALE 2

// Each launches a kernel, and returns the SCALE that it was compiled with.
extern "C" int launch_fill();
extern "C" int launch_apply();
