__device__ float multiply(float a, float b) { return a * b; }
